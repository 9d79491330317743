"""An HTTP server that speaks DeepL's protocol. It uses only what `lcmt_jax` exports."""

"""Makes sure that JAX runs on the accelerator that a job was given."""

import jax

from data_pipeline.support.errors import InputError

_EXTRAS = {"gpu": "[cuda12], [cuda13] or [v100]", "tpu": "[tpu]"}


def require_platform(platform: str) -> None:
    """JAX falls back to the CPU if it sees no GPU, even with `JAX_PLATFORMS=cuda,cpu`."""
    try:
        if (found := jax.default_backend()) == platform:
            return
        reason = f"it would run on the {found.upper()}"
    except (RuntimeError, AssertionError) as error:  # It asserts if it has no platform at all.
        reason = str(error).partition("\n")[0] or "it has no device"
    raise InputError(
        f"--platform={platform}: JAX finds no {platform.upper()} ({reason}); install lcmt-jax "
        f"with its extra {_EXTRAS[platform]}, check the driver, and unset JAX_PLATFORMS"
    )

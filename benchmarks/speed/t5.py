"""Times our translating with a published T5, from text to text."""

import time

import jax
import jax.numpy as jnp
import numpy as np

from benchmarks.speed.contenders import Figures, Job, serve
from lcmt_jax.commands.runtime import set_up_jax
from lcmt_jax.inference.engine.shortlist import shortlist_for
from lcmt_jax.model.quantization import int8_product
from lcmt_jax.storage.model_folder import TrainedModel
from lcmt_jax.translator import Translator


def translate(job: Job) -> Figures:
    """The first pass compiles, unless the programs are cached, and the second is timed."""
    loaded = Translator.load(job["model"], target_lang="de", dtype=job["dtype"])

    def timed() -> tuple[float, list[str]]:
        # A new translator has no inflected term cached.
        translator, began = Translator(loaded.model), time.perf_counter()
        terms = job["terms"] if job["mode"] == "hybrid" else None
        results = translator.translate(job["sources"], terms, mode=job["mode"], beam=job["beam"])
        return time.perf_counter() - began, [result.text for result in results]

    first, _ = timed()
    seconds, outputs = timed()
    figures = {"sentences_a_second": len(outputs) / seconds, "first_pass_seconds": first}
    if (job["dtype"], job["mode"]) == ("int8", "none"):
        rate, limit = _operations(loaded.model, job, outputs) / seconds, _product_rate()
        figures |= {"product_gops": limit / 1e9, "share_of_product_rate": rate / limit}
    return figures | {"outputs": outputs}


def _operations(model: TrainedModel, job: Job, outputs: list[str]) -> int:
    """Multiplications and additions in the dense layers that these translations need."""
    shape, vocabulary = model.settings, model.vocabulary
    projection = shape.width * shape.heads * shape.head_width
    feed_forward = 2 * shape.width * shape.feed_forward
    shortlist = shortlist_for(model.params, vocabulary, model.target_lemmatizer)
    output = shape.width * (len(shortlist.pieces_V) if shortlist else vocabulary.size)
    encoder = shape.encoder_layers * (4 * projection + feed_forward)
    encoder += shape.decoder_layers * 2 * projection
    decoder = shape.decoder_layers * (6 * projection + feed_forward) + output
    opening = len(vocabulary.opening_ids)
    read = sum(opening + len(vocabulary.encode_phrase(text)) + 1 for text in job["sources"])
    written = sum(len(vocabulary.encode_phrase(text)) + 1 for text in outputs)
    return 2 * (read * encoder + written * job["beam"] * decoder)


def _product_rate(rows: int = 256, width: int = 1024, count: int = 40) -> float:
    """Operations a second in large int8 products, with all devices at work."""
    matrix, scale = jnp.ones((width, width), jnp.int8), jnp.full(width, 1 / width)

    @jax.pmap
    def products(x: jax.Array) -> jax.Array:
        return jax.lax.fori_loop(0, count, lambda _, x: int8_product(x, matrix, scale), x)

    x, seconds = np.ones((jax.local_device_count(), rows, width), np.float32), []
    for _ in range(4):
        began = time.perf_counter()
        products(x).block_until_ready()
        seconds.append(time.perf_counter() - began)
    return 2 * x.size * width * count / min(seconds)


if __name__ == "__main__":
    set_up_jax()
    serve(translate)

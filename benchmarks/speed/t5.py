"""Times our translating with a published T5, from text to text."""

import time

from benchmarks.speed.contenders import Figures, Job, serve
from lcmt_jax.commands.runtime import set_up_jax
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
    rate = len(outputs) / seconds
    return {"sentences_a_second": rate, "first_pass_seconds": first, "outputs": outputs}


if __name__ == "__main__":
    set_up_jax()
    serve(translate)

"""The flags of a run whose model is far too small to be any good."""

TINY = {
    "data.vocabulary_size": 500,
    "constraints.swap_rate": 0,
    "batch.rows": 4,
    "model.width": 16,
    "model.feed_forward": 16,
    "model.encoder_layers": 1,
    "model.decoder_layers": 1,
    "model.dropout": 0.1,
    "train.steps": 6,
    "train.checkpoint_every": 3,
    "train.validate_every": 3,
    "decode.beam": 1,
    "decode.repair_beam": 1,
}


def flags(corpus, workdir, **changes):
    settings = {**TINY, "data.corpus": corpus, **changes}
    return [
        "train",
        f"--workdir={workdir}",
        *(f"--config.{key}={value}" for key, value in settings.items()),
    ]


def contents(folder):
    return {
        path: path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }

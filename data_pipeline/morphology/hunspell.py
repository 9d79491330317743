"""Word forms from a Hunspell dictionary."""

from pathlib import Path

from spylls.hunspell import Dictionary

from data_pipeline.support.errors import InputError


class Hunspell:
    """A Hunspell dictionary (a `.dic` and an `.aff` file), used to list the forms of a word."""

    def __init__(self, path: Path) -> None:
        """`path` is the `.dic` or the `.aff` file, or their common name."""
        base = str(path).removesuffix(".dic").removesuffix(".aff")
        if missing := [name for name in (f"{base}.dic", f"{base}.aff") if not Path(name).is_file()]:
            raise InputError(
                f"{missing[0]}: is missing; a Hunspell dictionary is a .dic and an .aff file"
            )
        try:
            self._dictionary = Dictionary.from_files(base)
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(
                f"{base}.aff: is not a Hunspell dictionary ({error!r}); install it again"
            ) from error

    def forms(self, word: str) -> set[str]:
        """The word's forms, in lower case.

        Only suffix rules are applied, because a prefix such as a negation makes a different word.
        """
        entries = self._dictionary.dic.homonyms(word) or [
            form.in_dictionary
            for form in self._dictionary.lookuper.good_forms(word, compound_forms=False)
            if not form.prefix
        ]
        forms = set()
        for entry in entries:
            forms.add(entry.stem)
            for flag in entry.flags:
                forms |= {
                    entry.stem.removesuffix(suffix.strip) + suffix.add
                    for suffix in self._dictionary.aff.SFX.get(flag, ())
                    if entry.stem.endswith(suffix.strip) and suffix.cond_regexp.search(entry.stem)
                }
        return {form.lower() for form in forms}

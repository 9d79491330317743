"""Translates with Weblate's own DeepL class. It runs in Weblate's Python, without its database.

The units are never saved, and the glossary is put into the cache from which Weblate reads it.
"""

import json
import sys
import tempfile

import django
from django.conf import settings
from weblate import settings_example


def set_up(folder):
    given = {name: value for name, value in vars(settings_example).items() if name.isupper()}
    changes = {
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
        "CACHES": {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}},
        "DATA_DIR": folder,
        "CACHE_DIR": folder,
        "LOGGING": {},
        "SECRET_KEY": "for a test",
        "SITE_DOMAIN": "localhost",
    }
    settings.configure(**given | changes)
    django.setup()


def translate(job):
    from django.core.cache import cache
    from weblate.checks.flags import Flags
    from weblate.lang.models import Language, Plural
    from weblate.machinery.deepl import DeepLTranslation
    from weblate.trans.models import Component, Project, Translation, Unit

    english, german = Language(pk=1, code="en"), Language(pk=2, code="de")
    for language in (english, german):
        language.plural = Plural(pk=language.pk, language=language, number=2, formula="n != 1")
    project = Project(pk=1, slug="shop")
    component = Component(pk=1, project=project, slug="app", source_language=english)
    component.file_format = "po"
    translation = Translation(pk=1, component=component, language=german, plural=german.plural)
    service = DeepLTranslation({"url": job["url"], "key": job["key"]})
    service.validate_settings()
    for glossary in job["glossaries"]:
        cache.set(project.get_glossary_tsv_cache_key(english, german), glossary)
        units = [
            Unit(pk=number, id_hash=number, translation=translation, source=source)
            for number, source in enumerate(job["sources"], 1)
        ]
        for unit in units:
            unit.source_unit, unit.all_flags = unit, Flags("python-format")
        service.batch_translate(units)
        yield [unit.machinery["translation"][0] for unit in units]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        set_up(folder)
        print(json.dumps(list(translate(json.load(sys.stdin)))))

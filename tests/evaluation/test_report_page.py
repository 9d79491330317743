"""The report's page in headless Chromium."""

import shutil

import pytest
from made_up_runs import MARKUP, SENTENCES, make_run
from selenium.webdriver.support.select import Select

from lcmt_jax.commands.cli import main

NAME = '<img src=x onerror="document.title=2"> $\\frac$ _日本'


@pytest.fixture(scope="module")
def file(tmp_path_factory, czech):
    folder = tmp_path_factory.mktemp("page")
    make_run(folder / "runs" / NAME, czech, {"none": (10, 0), "learned": (24, 5)})
    make_run(folder / "runs/other", czech, {"forced": (0, 30)}, "valid", "Nosí přilbu.")
    assert main(["report", str(folder / "runs"), f"--output={folder / 'report.html'}"]) == 0
    shutil.rmtree(folder / "runs")
    return folder / "report.html"


@pytest.fixture
def page(browser, file):
    browser.get(file.as_uri())
    yield browser
    assert browser.get_log("browser") == []


def texts(page, selector):
    return [element.text for element in page.find_elements("css selector", selector)]


def choose(page, control, text):
    next(o for o in Select(page.find_element("id", control)).options if text in o.text).click()


def test_markup_in_sentences_and_names_stays_text_and_every_plot_loads(page):
    assert page.title == "lcmt-jax report"
    assert texts(page, "#sentences th")[3] == f"{NAME}, none"
    assert NAME in texts(page, "td.label")
    assert texts(page, "#sentences tr:nth-child(2) td")[3] == f"{MARKUP} Muž nosí přilbu ."
    images = page.find_elements("tag name", "img")
    assert [image.get_property("naturalWidth") > 0 for image in images] == [True] * 4


def test_terms_are_marked_and_the_filters_find_them(page):
    choose(page, "status", "another form")
    assert texts(page, "#sentences td:first-child") == ["25", "26", "27", "28", "29"]
    assert texts(page, "#sentences mark.other-form") == ["přilba"] * 5
    assert texts(page, "#sentences td:nth-child(4) mark.missing") == ["přilba"] * 5
    choose(page, "status", "missing")
    assert texts(page, "#count") == ["1 to 20 of 20 sentences"]
    choose(page, "where", "learned")
    assert texts(page, "#sentences td:first-child") == ["30"]
    choose(page, "status", "reference's form")
    page.find_element("id", "search").send_keys("HELMET 7")
    assert texts(page, "#sentences mark.in-form") == ["přilbu"] * 2


def test_pages_systems_and_test_sets_can_be_chosen(page):
    page.find_element("id", "next").click()
    assert texts(page, "#count") == [f"26 to 30 of {SENTENCES} sentences"]
    page.find_element("css selector", "#controls summary").click()
    page.find_element("css selector", "#systems input").click()
    assert texts(page, "#sentences th")[3:] == [f"{NAME}, learned"]
    choose(page, "set", "valid")
    assert texts(page, "#sentences th")[3:] == ["other, forced"]

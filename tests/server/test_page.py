"""The page in headless Chromium, with a real server."""

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

SENTENCE = "She comes with a helmet."
MARKUP = "<img src=x onerror=alert(1)>"
DROP = """
const [selector, name, text] = arguments, dataTransfer = new DataTransfer();
dataTransfer.items.add(new File([text], name));
const event = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
document.querySelector(selector).dispatchEvent(event);
"""
# Holds back the requests to translate, so that a test can answer them as it likes.
HOLD = """
const fetch = window.fetch;
window.held = [];
window.fetch = (path, options) => path !== "v2/translate" ? fetch(path, options)
  : new Promise((answer, fail) => held.push({...options, answer, fail}));
"""


class Page:
    """What a user does and sees, by CSS selector."""

    def __init__(self, browser, downloads):
        self.browser, self.downloads, self.run = browser, downloads, browser.execute_script

    def __call__(self, selector):
        return self.until(lambda: self.browser.find_element("css selector", selector))

    def until(self, condition):
        return WebDriverWait(self.browser, 240, 0.02).until(lambda _: condition())

    def open(self, server):
        self.browser.get(server.url)
        self("#app:not([inert])")

    def all(self, selector, field="textContent"):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e[arguments[1]])"
        return self.run(script, selector, field)

    def focused(self):
        return self.browser.switch_to.active_element

    def paste(self, text):
        self("#source").click()
        self.focused().send_keys(Keys.CONTROL, "a")
        self.browser.execute_cdp_cmd("Input.insertText", {"text": text})

    def translation(self):
        return self("[data-state=done] #translation").text

    def download(self, button, name):
        self(button).click()
        self.until(
            lambda: (self.downloads / name).exists() and (self.downloads / name).read_bytes()
        )
        return self.downloads / name

    def held(self, count):
        self.until(lambda: self.run("return held.length") == count)

    def answer(self, index, status=200, **fields):
        result = {"terms": [], "unmet": [], "skipped": [], **fields}
        body = {"translations": [result]} if status == 200 else fields
        script = "held[arguments[0]].answer(Response.json(arguments[1], {status: arguments[2]}))"
        self.run(script, index, body, status)


@pytest.fixture
def page(browser, server, tmp_path):
    behaviour = {"behavior": "allow", "downloadPath": str(tmp_path)}
    browser.execute_cdp_cmd("Browser.setDownloadBehavior", behaviour)
    page = Page(browser, tmp_path)
    page.open(server)
    yield page
    page.run("localStorage.clear(); sessionStorage.clear()")
    # Refused requests are logged too. Anything else is an exception or a breach of the policy.
    assert [row for row in browser.get_log("browser") if "status of 40" not in row["message"]] == []


def test_terms_are_marked_on_both_sides_and_the_switch_leaves_the_glossary_out(page, server):
    assert page(".when-empty").is_displayed()
    page.paste(source := f"🎉🎉 {SENTENCE}")
    assert page.translation() == "🎉🎉 Přichází s přilbou."
    assert page.all("mark") == ["helmet", "přilbou"]
    assert page.all("#length, #summary") == ["27 characters", "1 of 1 term met"]
    assert page.all(".term") == ["helmet → přilba, never helma"]

    page("#compare").send_keys(Keys.SPACE)
    [plain] = server.translate(source, glossary_entries=[])
    assert page("#comparison:not([hidden]) #plain").text == plain["text"] != page.translation()

    page("#copy").send_keys(Keys.ENTER, Keys.TAB)
    assert page.all("mark.active") == ["helmet", "přilbou"]
    page.focused().send_keys(Keys.ENTER)
    assert page.focused().get_property("value") == "přilba"
    page("#clear").click()
    assert (page.all("mark, .term"), page(".when-empty").is_displayed()) == ([], True)
    page.focused().send_keys(Keys.CONTROL, "v")
    assert page.all("#source", "value") == ["🎉🎉 Přichází s přilbou."]


def test_unmet_and_nested_terms_are_shown_and_text_stays_text(page):
    page.run(HOLD)
    page.paste(f"blue shirt {MARKUP}")
    page.held(1)
    fields = ("source", "source_span", "target", "span")
    rows = [("blue shirt", (0, 10), "a b", (0, 3)), ("shirt", (5, 10), "b", (2, 3))]
    rows += [("img", (12, 15), MARKUP, None)]
    terms = [dict(zip(fields, row, strict=True)) for row in rows]
    skipped = [{"source": "src", "target": "zdroj", "reason": "a verb here"}]
    page.answer(0, text=f"a b {MARKUP}", terms=terms, unmet=[MARKUP, "lost: 1"], skipped=skipped)
    assert page.translation() == f"a b {MARKUP}"
    assert (page.all("#translation mark"), page.all("mark.unmet")) == (["a ", "b"], ["img"])
    assert page.all("#translation mark", "title")[1] == "blue shirt → a b\nshirt → b"
    assert page.all(".term.unmet") == [f"⚠ Unmet: img → {MARKUP}", "⚠ lost: 1"]
    assert page.all(".term.skipped") == ["Not applied: src → zdroj (a verb here)"]
    assert page("#summary").text == "2 of 3 terms met, 1 problem to check"
    assert page.all("main img") == []

    page("#source").send_keys(Keys.HOME, "A ")
    assert page.all("#source-marks mark") == ["blue ", "shirt", "img"]

    phone = {"width": 320, "height": 600, "deviceScaleFactor": 1, "mobile": False}
    page.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    controls = "[...document.querySelectorAll('button, input, .text')]"
    right = page.run(f"return Math.max(...{controls}.map(e => e.getBoundingClientRect().right))")
    page.browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})
    assert 250 < right <= 320


def test_a_stale_request_is_aborted_and_a_failed_one_can_be_repeated(page):
    page.run(HOLD)
    for count, text in enumerate(["old", "new"], 1):
        page.paste(text)
        page.held(count)
    assert page.run("return held.map(request => request.signal.aborted)") == [True, False]
    assert (page("#summary").text, page("#copy").is_enabled()) == ("Translating…", False)
    page.answer(1, text="nový")
    page.answer(0, text="starý")
    assert page.translation() == "nový"

    page.paste("newer")
    page.held(3)
    page.run("held[2].fail(new TypeError())")
    assert "cannot be reached" in page("[data-state=error] .error").text
    assert page.all("#translation") == [""]
    page("#text-notice button").click()
    page.held(4)
    page.answer(3, 413, message=MARKUP)
    assert page("[data-state=error] .error p").text == f"The server refused this: {MARKUP}"


def test_the_glossary_is_edited_by_keyboard_and_kept(page, server):
    page("[name=targets]").send_keys(Keys.CONTROL, "a", Keys.NULL, "čepice")
    page("#add").send_keys(Keys.ENTER)
    page.focused().send_keys("book")
    assert (page(".incomplete").is_displayed(), page("#entry-count").text) == (True, "3 entries")
    page.download("#download", "glossary.en-cs.xlsx")
    assert page("#glossary-notice.warning li").text == "book"
    page.open(server)
    assert page.all("[name=source]", "value") == ["book", "helmet", "tenant", "foundry"]
    page.paste(SENTENCE)
    assert page.translation() == "Přichází s čepicí."

    page(".entry:nth-child(2) button").send_keys(Keys.ENTER)
    assert page.all("[name=source]", "value") == ["book", "tenant", "foundry"]
    page.focused().send_keys(Keys.ENTER)  # Undo.
    assert page.all("[name=targets]", "value")[1] == "čepice"
    page("#reset").click()
    assert page.translation() == "Přichází s přilbou."


def test_a_glossary_is_uploaded_searched_and_downloaded(page):
    rows = "".join(f"word{n},slovo{n}\n" for n in range(60))
    page.run(DROP, "#entries", "terms.csv", f"en,cs\n=1+1,{MARKUP}\nlonely,\n{rows}")
    notice = page("#glossary-notice.warning").text
    assert ("Loaded 61 entries" in notice, "terms.csv:3: skipped" in notice) == (True, True)
    assert len(page.all("li.entry")) == 50
    page("#more").click()
    shown = page.all("li.entry input", "value")
    assert (len(page.all("li.entry")), shown[:2]) == (61, ["=1+1", MARKUP])

    file = page.download("#download", "glossary.en-cs.xlsx")
    page("#reset").click()
    page("#glossary-file").send_keys(str(file))
    page.until(lambda: "Loaded" in page("#glossary-notice").text)
    assert page.all("li.entry input", "value") == shown
    page.run(DROP, "#entries", "bad.tbx", "<martif>")
    assert "bad.tbx" in page("#glossary-notice.error").text
    page("#filter").send_keys("VO59")
    assert page.all("[name=source]", "value") == ["word59"]


def test_a_dropped_document_is_translated_with_the_edited_glossary(page):
    page("[name=targets]").send_keys(Keys.CONTROL, "a", Keys.NULL, "čepice")
    page.run(DROP, "h1", "broken.json", '{"a":')
    assert "broken.json:1" in page("#document-notice.error").text
    page.run(DROP, "#source", "app.json", f'{{"a": "{SENTENCE}", "b": "{{n, plural, one {{#}}}}"}}')
    file = page.download("#save:not([hidden])", "app.cs.json")
    assert '"a": "Přichází s čepicí."' in file.read_text()
    assert page("#job-status").text == "Units: 1 translated, 0 reused, 1 skipped, 1 flagged"
    assert "app.json:1: left untranslated" in page("#document-notice li").text


def test_a_document_is_translated_with_a_glossary_of_over_a_mebibyte(page):
    rows = "".join(f"word{n},{'slovo' * 30}{n}\n" for n in range(5000))
    page.run(DROP, "#entries", "terms.csv", f"en,cs\nhelmet,čepice\n{rows}")
    page.until(lambda: "Loaded 5,001" in page("#glossary-notice").text)
    page.run(DROP, "h1", "a.txt", SENTENCE)
    assert page("#save:not([hidden]), #document-notice.error").get_attribute("id") == "save"
    assert page.download("#save", "a.cs.txt").read_text() == "Přichází s čepicí."


def test_it_says_if_a_document_is_too_large_only_with_the_glossary(page, server, monkeypatch):
    monkeypatch.setattr("lcmt_jax.server.limits.DOCUMENT_BYTES", 100)
    page.open(server)
    page("li.entry button").click()
    page.run(DROP, "h1", "a.txt", SENTENCE)
    assert "a.txt with the glossary is over" in page("#document-notice.error").text


def test_a_cancelled_document_is_deleted_on_the_server(page, server):
    page.run("""
    const fetch = window.fetch;
    window.fetch = async (path, options) => {
      const response = await fetch(path, options);
      if (path !== "v2/document") return response;
      window.handle = await response.clone().json();
      document.getElementById("cancel").click();
      return response;
    };""")
    page.run(DROP, "h1", "a.md", SENTENCE)
    assert page("#document-notice:not([hidden])").text == "Cancelled a.md."
    assert (page("#job").is_displayed(), page("#choose").is_enabled()) == (False, True)
    handle = page.run("return handle")
    assert server.post(f"/v2/document/{handle['document_id']}", handle).status_code == 404


def test_each_language_pair_has_its_own_glossary(page, server):
    # The server has one model, so it is shown as two pairs.
    source = """
    const realFetch = window.fetch;
    window.fetch = async (path, options) => {
      if (path.endsWith("target_lang=de")) return Response.json({entries: []});
      if (path !== "lcmt/info") return realFetch(path, options);
      const info = await (await realFetch(path)).json();
      info.pairs.push({...info.pairs[0], target_lang: "de", target_name: "German"});
      return Response.json(info);
    };"""
    command = page.browser.execute_cdp_cmd
    script = command("Page.addScriptToEvaluateOnNewDocument", {"source": source})
    page.open(server)
    command("Page.removeScriptToEvaluateOnNewDocument", script)
    page("li.entry button").click()
    Select(page("#pair")).select_by_visible_text("English → German")
    assert "No terms yet" in page("#no-entries:not([hidden])").text
    Select(page("#pair")).select_by_visible_text("English → Czech")
    page("#translation[lang=cs]")
    assert page.all("[name=source]", "value") == ["tenant", "foundry"]


def test_it_asks_for_the_key_until_it_is_right(page, serve):
    page.browser.get((locked := serve(key="tajný")).url)
    page("dialog[open] input").send_keys(Keys.ESCAPE)
    assert "needs a key" in page("#start-notice.error").text
    page("#start-notice button").click()
    page("dialog[open] input").send_keys("wrong", Keys.ENTER)
    page("dialog[open] #key-refused:not([hidden])")
    page.focused().send_keys("tajný", Keys.ENTER)
    page("#app:not([inert])")
    page.open(locked)
    assert page("#entry-count").text == "0 entries"


def test_only_the_pages_own_files_are_served_and_allowed(server):
    policy = server.request("GET", "/").headers["Content-Security-Policy"]
    assert ("default-src 'none'" in policy, "unsafe" in policy) == (True, False)
    for name in ("..%2Fapp.py", "%2E%2E", "missing.js"):
        assert server.request("GET", f"/page/{name}").status_code == 404

"""The phone page, in the system's Chromium. With SCREENSHOTS set to a folder, it leaves pictures there."""

import os
import shutil
import time

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
expect.set_options(timeout=60_000)


@pytest.fixture
def open_page():
    faults = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def visit(url, width=390, scheme="light"):
            page = browser.new_page(viewport={"width": width, "height": 844}, color_scheme=scheme)
            own = url.split("/")[2]
            page.on("pageerror", faults.append)
            page.on("request", lambda request: own in request.url or faults.append(request.url))
            page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
            page.goto(url)
            return page

        yield visit
        browser.close()
    assert faults == []


def look(page, name):
    """Nothing runs off the side, and each control and picture has a name for a screen reader."""
    # One query for all pictures, since a refresh can replace them between two.
    unready = "[...document.images].filter((one) => one.offsetParent && !one.naturalWidth).length"
    give_up = time.monotonic() + 60
    while page.evaluate(unready):
        assert time.monotonic() < give_up, "a picture never loaded"
        page.wait_for_timeout(50)
    expect(page.locator("img:not([alt])")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    unnamed = {f"- {role}" for role in ("button", "textbox", "slider", "combobox", "link", "img")}
    assert not unnamed & {line.strip().rstrip(":") for line in page.locator("body").aria_snapshot().splitlines()}
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}-{page.viewport_size['width']}.png")


def test_from_upload_to_answer(open_page, shared_server, blighted_leaf):
    page = open_page(f"{shared_server.url}/#photo")
    page.get_by_label("Choose a photo").set_input_files(blighted_leaf)
    page.get_by_label("Size").fill("90")
    look(page, "crop")
    with page.expect_request("**/photos?region=*"):
        page.get_by_role("button", name="Check this leaf").click()
    expect(page.locator("#photo-result .narration")).to_contain_text("late blight")
    with page.expect_response("**/frame?view=heat"):
        page.get_by_role("button", name="Heat map").click()
    look(page, "reading")
    page.locator("#photo-result").get_by_role("button", name="Ask").click()
    page.get_by_label("Your question").fill("<img src=x onerror=alert(1)> Could it be thrips?")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("late blight")
    expect(page.locator(".asked")).to_have_text("<img src=x onerror=alert(1)> Could it be thrips?")
    assert "thrips" not in page.locator(".answer").inner_text()
    look(page, "chat")
    page.get_by_role("button", name="What should I do?").click()
    expect(page.locator(".answer").last).to_contain_text("foliage dry")


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1200, "light")])
def test_cameras_walk_through_and_review(open_page, wilting_home, start_server, width, scheme):
    server = start_server("--mode", "plain")
    page = open_page(server.url, width, scheme)
    expect(page.locator(".camera h3")).to_have_text(["<b>Tent</b> [/red]", "Bud Rot Betty"])
    expect(page.locator(".camera").first.locator("img")).to_have_count(2)
    look(page, "cameras")
    page.get_by_text("Notes and snooze").last.click()
    page.get_by_role("button", name="I flipped to flower").click()
    expect(page.locator("#toast")).to_have_text("Noted.")
    assert wilting_home.tent.status("Bud Rot Betty").stage == "flower"
    page.get_by_role("button", name="Find the cause").click()
    look(page, "walk")
    for answer in ("Limp or drooping leaves", "Nothing", "Light and dry", "No"):
        page.get_by_role("button", name=answer, exact=True).click()
    expect(page.locator("#walk .narration")).to_contain_text("underwatering")
    page.get_by_role("button", name="Close").click()
    page.get_by_role("link", name="Review").click()
    expect(page.get_by_role("button", name="A real problem")).to_be_visible()
    look(page, "review")
    page.get_by_role("button", name="A real problem").click()
    expect(page.locator("#review-item")).to_contain_text("Nothing is waiting")
    assert wilting_home.tent.history.episodes.get(1).answer == "problem"
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="A real problem")).to_be_visible()
    page.get_by_role("link", name="Cameras").click()
    wilting = page.locator("#camera-1")
    wilting.get_by_text("Notes and snooze").click()
    page.once("dialog", lambda question: question.accept())
    wilting.get_by_role("button", name="I trained").click()
    expect(wilting).to_contain_text("No change")
    wilting.get_by_role("button", name="Undo: ").click()
    expect(wilting).to_contain_text("Worth your eyes")
    server.stop()
    expect(page.get_by_role("alert")).to_contain_text("out of date")


def test_adding_a_camera_takes_the_key_from_the_link_or_asks_for_it(open_page, start_server, tmp_path):
    server = start_server("--mode", "plain")
    for name, fragment in (("Linked", f"#key={server.key}"), ("Typed", "")):
        page = open_page(f"{server.url}/{fragment}")
        page.get_by_text("Add a camera").click()
        page.get_by_label("Name").fill(name)
        page.get_by_label("Folder, address or device").fill(str(tmp_path))
        page.get_by_role("button", name="Add", exact=True).click()
        if not fragment:
            page.get_by_label("Key", exact=True).fill(server.key)
            page.keyboard.press("Enter")
        expect(page.get_by_role("article", name=name)).to_be_visible()
        assert server.key not in page.url


def test_the_apis_page_lists_the_routes_and_calls_one_with_the_key(open_page, start_server):
    server = start_server("--mode", "plain", NARRATOR_REQUIRE_KEY="true")
    page = open_page(f"{server.url}/docs", 1200)
    expect(page.locator(".opblock-post [data-path='/api/v1/photos']")).to_be_visible()
    page.get_by_role("button", name="Authorize", exact=True).click()
    page.locator(".modal-ux input").fill(server.key)
    page.keyboard.press("Enter")
    page.locator(".modal-ux .btn-done").click()
    page.locator("[data-path='/api/v1/labels']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("I flipped to flower")


def test_trouble_with_a_channel_shows_and_a_long_emergency_is_heard(open_page, start_server, serve, blight):
    accepts = []
    webhook = serve(lambda handler: (handler.send_response(200 if accepts else 400), handler.end_headers()))
    server = start_server("--mode", "plain", NARRATOR_WEBHOOK_URL=webhook)
    page = open_page(server.url)
    server.http.post("/api/v1/verdicts", json=blight | {"camera": "Row"})
    expect(page.locator("#troubles")).to_contain_text("An alert is waiting for webhook. 127.0.0.1 answered 400")
    look(page, "trouble")
    accepts.append(True)
    expect(page.locator("#troubles")).to_be_empty()
    page.get_by_role("link", name="Chat").click()
    page.get_by_label("Your question").focus()
    page.keyboard.insert_text("The tomatoes are coming along. " * 80 + "My toddler drank the nutrient solution.")
    page.keyboard.press("Enter")
    expect(page.locator(".answer")).to_contain_text("Call emergency services")


def test_a_camera_that_gives_no_picture_says_why_as_it_is_added(open_page, start_server, serve):
    server = start_server("--mode", "plain")
    page = open_page(f"{server.url}/#key={server.key}")
    page.get_by_text("Add a camera").click()
    page.get_by_label("Name").fill("Door")
    page.get_by_label("Folder, address or device").fill(serve(lambda handler: handler.send_error(401)))
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator("#camera-trial")).to_contain_text("refused the login")
    expect(page.get_by_role("article", name="Door")).to_be_visible()

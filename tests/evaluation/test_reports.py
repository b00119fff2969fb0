"""Reports in Chromium. Pictures are judged by their pixels, and by what WebGL is asked to draw."""

import base64
import html
import io
import re
import shutil
from pathlib import Path

import matplotlib.image
import numpy as np
import pytest
from matplotlib.colors import to_rgb

import pcpipe
from pcpipe.report.palette import BACKGROUND, KEPT
from streets import GROUND, PAINT, POLE, street
from support import blob, save, table

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
AWKWARD = "<img src=x onerror=alert(1)>$^$ {{7}} 点"
NAMES = {0: "ignore", GROUND: "ground", PAINT: f"</script>{AWKWARD}", POLE: "pole"}
POLE_YELLOW, WRONG_RED = "#f2c418", "#ff4d4d"
COUNT_DRAWN = """
    const { drawArrays } = WebGL2RenderingContext.prototype;
    window.drawn = [];
    WebGL2RenderingContext.prototype.drawArrays = function (mode, first, count) {
      if (mode === this.POINTS) drawn.push(count);
      drawArrays.call(this, mode, first, count);
    };
"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    flags = ["--enable-unsafe-swiftshader", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def page(browser):
    """A test fails if its page has an error, opens a dialog or asks the network for anything."""
    trouble = []
    with browser.new_context(viewport={"width": 900, "height": 600}, has_touch=True) as context:
        context.set_default_timeout(45_000)
        context.add_init_script(COUNT_DRAWN)
        page = context.new_page()
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.on("console", lambda line: line.type == "error" and trouble.append(line.text))
        page.on("request", lambda sent: sent.url.startswith("http") and trouble.append(sent))
        yield page
    assert not trouble


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A dataset of two coloured streets, with its page beside it."""
    folder = tmp_path_factory.mktemp("scene")
    for seed in range(2):
        xyz, intensity, codes = street(seed, 6000)
        colour = np.where(xyz[:, :1] < xyz[:, 0].mean(), [0, 255, 0], [255, 0, 255]).astype("u1")
        arrays = {"xyz": xyz, "intensity": intensity, "label": codes, "color": colour}
        save(folder / "raw" / f"{seed}.npz", arrays)
    pcpipe.distill(folder / "raw", folder / "small", "1%,80%", "random", label_map=NAMES)
    pcpipe.show(folder / "small", folder / "small.html")
    return folder / "small"


def visit(page, file):
    page.goto(Path(file).resolve().as_uri())
    return pictures(page)


def pictures(page, at_rest=True):
    """[panels, height, width, 3] what the canvases hold."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    if at_rest:
        page.wait_for_selector("#viewer[aria-busy=false]")
    urls = page.locator(".panel canvas").evaluate_all("all => all.map(each => each.toDataURL())")
    files = (io.BytesIO(base64.b64decode(url.partition(",")[2])) for url in urls)
    return np.array([matplotlib.image.imread(file)[..., :3] for file in files])


def where(picture, colour):
    """[pixels, 2] the x and y of a colour."""
    return np.argwhere(np.abs(picture - to_rgb(colour)).max(axis=-1) < 0.02)[:, ::-1]


def have_all_changed(before, after):
    return (before != after).any(axis=(1, 2, 3)).all()


def test_every_point_is_drawn_in_every_colouring(page, scene):
    seen = [visit(page, scene.with_suffix(".html"))]
    assert page.evaluate("drawn.slice(-3)") == [6000, 60, 4800]
    covered = [each[..., 0].size - len(where(each, BACKGROUND)) for each in seen[0]]
    assert covered[1] < covered[2] < covered[0]
    # The street is far from zero, and still lies across the picture.
    assert np.ptp(where(seen[0][0], "#c9ab7c")[:, 0]) > 0.7 * seen[0].shape[2]

    expected = {
        "height": ("height (source units): 100", None),
        "intensity": ("intensity: 100", None),
        "colour": ("", "#ff00ff"),
        "kept or dropped": ("kept\ndropped", KEPT),
        "wrongly recovered": ("given the wrong class", WRONG_RED),
    }
    for mode, (key, colour) in expected.items():
        page.select_option("#mode", mode)
        now = pictures(page)
        assert page.inner_text("#key").startswith(key)
        assert not any(np.array_equal(now, before) for before in seen)
        assert not colour or len(where(now[1], colour))
        seen.append(now)
    full, few, many = (len(where(each, WRONG_RED)) for each in now)
    assert full == 0 < many < few


def test_a_class_is_isolated_and_its_score_leads_to_where_it_was_lost(page, scene):
    opening = visit(page, scene.with_suffix(".html"))
    legend = page.locator("#classes button")
    names = [text.rpartition(" ")[0] for text in legend.all_inner_texts()]
    assert names == ["ignored", "ground", NAMES[PAINT], "pole"]
    legend.last.click()
    alone = pictures(page)[0]
    assert len(where(alone, POLE_YELLOW)) >= len(where(opening[0], POLE_YELLOW)) > 0
    assert not len(where(alone, "#c9ab7c"))

    few, many = (row for row in table(scene, "labels") if row["label"] == POLE)
    line = page.locator(".by-class tr", has_text="pole")
    cells = [text.split() for text in line.locator("td.iou").all_inner_texts()]
    assert cells == [[f"{row['iou']:.1%}", f"{row['kept']:,}"] for row in (few, many)]
    tips = page.locator(".by-class circle title").all_text_contents()
    assert f"pole at 80%: {many['kept']:,}" in tips

    line.locator("button").first.click()
    page.get_by_text(re.compile(r"Place 1 of \d in random, 1%: .*pole")).wait_for()
    assert page.input_value("#cloud") == line.locator("td.text").inner_text()
    there = pictures(page)[1]
    wrong = np.concatenate([where(there, WRONG_RED), where(there, "#ffc233")])
    assert (np.abs(wrong / there.shape[1::-1] - 0.5).max(axis=1) < 0.2).sum() > 20
    page.click("#next-place")
    assert page.inner_text("#status").startswith("Place 2")


def test_all_views_follow_mouse_trackpad_and_touch(page, raw, out):
    # Two points show a zoom by their distance, and a pan by their middle.
    save(raw / "pair.npy", np.array([[-1, 0, 0], [1, 0, 0]], "f4"))
    pcpipe.distill(raw, out, 2, "fps")
    opening = visit(page, pcpipe.show(out).out)
    for _ in range(3):
        page.click("#zoom-out")
    box = page.locator(".panel canvas").first.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    devices = page.context.new_cdp_session(page)

    def measure(at_rest=True):
        first, second = (where(each, KEPT) for each in pictures(page, at_rest))
        assert np.array_equal(first, second)
        return np.linalg.norm(first.std(axis=0)), first.mean(axis=0)

    def drag(across, button="left"):
        page.mouse.move(x, y)
        page.mouse.down(button=button)
        page.mouse.move(x + across, y, steps=2)
        page.mouse.up(button=button)

    def drag_with_shift():
        page.keyboard.down("Shift")
        drag(-30)
        page.keyboard.up("Shift")

    def pinch_trackpad():
        """It comes as a small turn of the wheel with Control, though no key was pressed."""
        event = {"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": 30, "modifiers": 2}
        devices.send("Input.dispatchMouseEvent", event)

    def touch(*steps):
        for kind, fingers in zip(("Start", "Move", "End"), (*steps, []), strict=True):
            points = [{"x": x + across, "y": y, "id": i} for i, across in enumerate(fingers)]
            event = {"type": f"touch{kind}", "touchPoints": points}
            devices.send("Input.dispatchTouchEvent", event)

    page.mouse.move(x, y)
    gestures = [
        ("larger", lambda: page.mouse.wheel(0, -300)),
        ("smaller", pinch_trackpad),
        ("larger", lambda: page.mouse.dblclick(x, y)),
        ("smaller", lambda: touch([-60, 60], [-30, 30])),
        ("right", lambda: drag(30, "right")),
        ("left", drag_with_shift),
        ("right", lambda: touch([-40, 40], [-10, 70])),
    ]
    size, middle = measure()
    for outcome, gesture in gestures:
        gesture()
        (before, start), (size, middle) = (size, middle), measure()
        is_same_size, moved = 0.95 < size / before < 1.05, middle[0] - start[0]
        assert {
            "larger": size > 1.2 * before,
            "smaller": size < before / 1.2,
            "right": is_same_size and moved > 20,
            "left": is_same_size and moved < -20,
        }[outcome], (outcome, size / before, moved)

    still = pictures(page)
    touch([0], [40])
    assert have_all_changed(still, turned := pictures(page))
    page.mouse.down()
    page.mouse.move(x, 2, steps=2)  # The others follow before the release, which is outside.
    assert have_all_changed(turned, pictures(page, at_rest=False))
    page.mouse.up()
    page.click("#reset")
    assert np.array_equal(pictures(page), opening)

    page.locator(".panel button").last.click()
    (alone,) = pictures(page)
    assert alone.shape[1] > 850
    page.keyboard.press("Escape")
    assert np.array_equal(pictures(page), opening)


def test_an_evaluation_fits_a_narrow_sandbox_and_marks_flattery(
    page, labelled, net, small, mlflow_client
):
    rows = pcpipe.evaluate(labelled, "net", "small", [4, 8], split="all")
    file = Path(mlflow_client.download_artifacts(rows.run_id, "report.html", "."))
    assert file.stat().st_size < 400_000
    source = html.escape(file.read_text("utf-8"))
    page.set_content(f'<iframe sandbox="allow-scripts" width=510 height=560 srcdoc="{source}">')
    frame = page.query_selector("iframe").content_frame()
    frame.locator("#viewer").scroll_into_view_if_needed()
    assert len(where(pictures(frame)[1], KEPT))
    assert frame.evaluate("document.documentElement.scrollWidth") <= 510
    assert frame.locator(".scroll").first.evaluate("each => each.scrollWidth == each.clientWidth")

    assert frame.locator(".findings li").all_inner_texts() == rows.verdict
    assert [note[0] for note in frame.locator(".note").all_inner_texts()[-2:]] == ["*", "†"]
    chart = frame.locator(".chart").first
    assert chart.locator("figcaption").inner_text().endswith("†")
    assert chart.locator(".legend button").all_inner_texts() == ["small*", "fps"]
    tips = chart.locator("circle title").all_text_contents()[:2]
    assert tips == [f"small* at {row['res']}: {100 * row['value']:.3g}%" for row in rows[1:3]]
    frame.select_option("#level", "8")
    assert frame.locator(".panel b").all_inner_texts() == [
        "Full cloud",
        "small*, 8 points",
        "fps, 8 points",
    ]


def test_show_finds_the_worst_cloud_and_its_gap_and_keeps_its_name_as_text(page, raw, out):
    for seed in range(8):
        save(raw / f"{seed}.npy", np.repeat(blob(seed, 8), 9, axis=0) + 1e-3 * blob(9, 72))
    save(raw / f"{AWKWARD}.npy", blob(0).astype("f8") + 5e6)
    pcpipe.distill(raw, out, [8, 16], "fps")
    shown = pcpipe.show(out, source=raw, count=2)
    assert (Path(shown.out).name, shown.ids[0]) == ("out.html", f"{AWKWARD}.npy")
    opening = visit(page, shown.out)
    assert page.input_value("#cloud") == shown.ids[0]
    captions = [text.strip() for text in page.locator(".panel figcaption").all_inner_texts()]
    assert captions == ["Full cloud 100 points", "fps, 8 points", "fps, 16 points"]
    page.select_option("#up", "y")
    assert have_all_changed(opening, pictures(page))
    page.click("#next-place")
    gap = max(row["hausdorff_8"] for row in table(out))
    assert f"the nearest kept point is {gap:.3g} source units away" in page.inner_text("#status")
    page.select_option("#cloud", index=1)
    page.get_by_text("72 points").wait_for()


def test_a_picture_shows_classes_or_else_the_kept_points(scene, raw, out):
    picture = matplotlib.image.imread(pcpipe.show(scene, "a.png", count=1).out)[..., :3]
    assert len(where(picture, POLE_YELLOW)) > 200
    pcpipe.distill(save(raw / f"{AWKWARD}.npy", blob(0)).parent, out, 8, "fps")
    assert len(where(matplotlib.image.imread(pcpipe.show(out, "a.png").out)[..., :3], KEPT))

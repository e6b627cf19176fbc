import experiments
import pytest
from sklearn import metrics

SLIDER_ROWS = (
    "[...document.querySelectorAll('.slider tbody tr')].map(r => [...r.cells].map(c => c.textContent))"
)


def expected_rows(threshold):
    rows = []
    for name, frame in experiments.plain_frames().items():
        tn, fp, fn, tp = metrics.confusion_matrix(frame.y_true, frame.y_score >= threshold).ravel()
        precision = f"{tp / (tp + fp):.3f}" if tp + fp else "undefined"
        rows.append([name, f"{threshold:g}", *map(str, (tp, fp, fn, tn)), precision, f"{tp / (tp + fn):.3f}"])
    return rows


def test_the_slider_shows_exact_counts_and_works_by_keyboard(browser, saved):
    browser.open(saved(experiments.plain))
    assert browser.value(SLIDER_ROWS) == expected_rows(0.5)
    browser.value("document.querySelector('.slider input').focus()")
    for _ in range(7):
        browser.press("ARROW_RIGHT")
    assert browser.value(SLIDER_ROWS) == expected_rows(0.57)
    browser.press("END")
    assert browser.value(SLIDER_ROWS) == expected_rows(1)
    browser.press("TAB")
    browser.press("ENTER")
    assert browser.value(SLIDER_ROWS) == expected_rows(0.5)


def test_the_slider_shows_the_cost(browser, saved):
    frames = experiments.plain_frames()
    browser.open(saved(lambda: experiments.evaluate(frames, task="binary", error_costs={"fn": 20})))
    browser.value("document.querySelector('.slider input').focus()")
    browser.press("ARROW_RIGHT")
    for row, frame in zip(browser.value(SLIDER_ROWS), frames.values(), strict=True):
        _, fp, fn, _ = metrics.confusion_matrix(frame.y_true, frame.y_score >= float(row[1])).ravel()
        assert float(row[-1]) == pytest.approx((fp + 20 * fn) / len(frame), rel=1e-3)


def test_raw_scores_get_a_slider_of_their_own(browser, saved):
    browser.open(saved(experiments.mixed_scores))
    assert browser.value("document.querySelectorAll('.slider input').length") == 2
    assert [row[:2] for row in browser.value(SLIDER_ROWS)] == [["probabilities", "0.5"], ["margins", "0"]]


def test_a_table_sorts_by_value_both_ways_by_keyboard(browser, saved):
    browser.open(saved(experiments.twenty_runs))
    names = "[...document.querySelector('#metrics tbody').rows].map(r => r.textContent.trim().slice(0, 60))"
    rising = [
        run.name for run in sorted(experiments.twenty_runs().runs, key=lambda r: r.metrics["log_loss"].value)
    ]
    browser.value("document.querySelector('#metrics th a[href=\"#metric-log_loss\"]').focus()")
    browser.press("TAB")
    browser.press("ENTER")
    assert browser.value(names) == rising
    browser.press("ENTER")
    assert browser.value(names) == rising[::-1]
    assert browser.value("document.activeElement.closest('th').ariaSort") == "descending"


def test_the_contents_bar_and_the_definitions_work_by_keyboard(browser, saved):
    browser.open(saved(experiments.plain))
    for key in ("TAB", "TAB", "ENTER"):
        browser.press(key)
    assert 0 < browser.value("document.querySelector('#metrics h2').getBoundingClientRect().top") < 200
    browser.value("document.querySelector('#metrics a.metric').focus()")
    meaning = experiments.plain().definitions["roc_auc"].meaning
    assert meaning in browser.value("document.activeElement.title")
    browser.press("ENTER")
    assert meaning in browser.value("document.querySelector(':target').textContent")


def test_without_script_all_is_there_but_the_slider(browser, saved):
    path = saved(experiments.plain)
    browser.open(path)
    browser.value("document.querySelectorAll('.slider, .sort').forEach(element => element.remove())")
    with_script = browser.value("document.body.innerText")
    browser.open(path, script=False)
    assert browser.value("document.querySelectorAll('.sort').length") == 0
    assert browser.value("document.body.innerText") == with_script


@pytest.mark.parametrize("experiment", [experiments.awkward_text, experiments.twenty_runs])
def test_on_a_phone_nothing_overflows_fails_or_is_fetched(browser, saved, experiment):
    path = saved(experiment)
    browser.open(path, width=375)
    assert browser.value("document.documentElement.scrollWidth") <= 375
    assert browser.value("[...document.images].every(image => image.naturalWidth > 0)")
    assert browser.problems() == []


def test_the_slider_tells_close_thresholds_apart(browser, saved):
    frames = experiments.scored({"run": 1}, rows=40)
    browser.open(saved(lambda: experiments.evaluate(frames, task="binary", threshold=0.9999999)))
    assert browser.value(SLIDER_ROWS)[0][1] == "0.9999999"


def test_on_a_phone_a_short_name_is_not_broken(browser, saved):
    def details(index, _):
        return {"params": {"random_state": index, "estimator": "RandomForestClassifier" + "s" * index}}

    browser.open(saved(lambda: experiments.evaluate(experiments.plain_frames(), details, task="binary")), 375)
    lines = """[...document.querySelectorAll('#runs td')].map(cell => {
        const range = new Range();
        range.selectNodeContents(cell.querySelector('strong') ?? cell);
        return range.getClientRects().length
    })"""
    assert browser.value(lines) == [1] * 8

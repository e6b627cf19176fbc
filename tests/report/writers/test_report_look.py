from pathlib import Path

import experiments
import pytest
from report_reading import Page, html_of

import reportgen
from reportgen.errors import ReportgenWarning

BRANDED = Path(__file__).parents[3] / "configs/branded.yaml"


def with_templates(**templates):
    named = {name.replace("_", "."): source for name, source in templates.items()}
    return experiments.with_look(experiments.one_run(), sections=["summary"], templates=named)


def closing(markup, parent="builtin/report.html"):
    return with_templates(
        report_html=f'{{% extends "{parent}" %}}\n{{% block closing %}}{markup}{{% endblock %}}'
    )


def test_the_branded_example_survives_a_trip_through_results_json(tmp_path):
    [stored] = reportgen.write(reportgen.evaluate(BRANDED), tmp_path, formats=["json"])
    page = Page(reportgen.load(stored))
    assert list(page.sections) == ["summary", "gates", "slices", "metrics", "errors", None]
    assert "Every gate passed" in page.sections[None]
    assert "--accent: #0b6b62" in page.source
    assert "size: Letter" in page.source
    assert page.root.find(".//header/img").get("src").startswith("data:image/svg+xml;base64,")
    assert not [link for link in page.root.iter("a") if link.get("href", "").startswith("#metric-")]


def test_a_template_may_extend_its_own_name_and_its_values_are_escaped():
    results = closing("{{ results.name }}: {{ results.run('only').rows|number(0) }}", "report.html")
    assert Page(results.model_copy(update={"name": "<i>"})).text.endswith("<i>: 600")


def test_a_team_can_add_to_the_markdown(tmp_path):
    results = with_templates(
        summary_md='{% extends "builtin/summary.md" %}{% block closing %}*Ours*{% endblock %}'
    )
    assert (
        reportgen.write(results, tmp_path, formats=["md"])[0].read_text(encoding="utf-8").endswith("*Ours*")
    )


@pytest.mark.parametrize(
    ("markup", "cause"),
    [
        ("{% if %}", "TemplateSyntaxError"),
        ("{{ results.titel }}", "titel"),
        ("{% include 'absent.html' %}", "absent.html"),
        ("{% include '../pyproject.toml' %}", "TemplateNotFound"),
        ("{{ results.__class__.__name__ }}", "unsafe"),
        ("{{ results.model_copy() }}", "unsafe"),
    ],
)
def test_a_faulty_template_is_named_with_its_line(markup, cause):
    with pytest.raises(reportgen.ConfigError, match=rf"report\.html, line 2: .*{cause}"):
        html_of(closing(markup))


def test_the_pdf_reads_no_file_that_a_template_names(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    results = closing(f'<link rel="attachment" href="{(tmp_path / "note.txt").as_uri()}">')
    with pytest.raises(reportgen.ConfigError, match="fetches nothing"):
        reportgen.write(results, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_templates_that_nothing_uses_get_a_warning(tmp_path):
    with pytest.warns(ReportgenWarning, match=r"ours\.html"):
        reportgen.write(with_templates(ours_html="text"), tmp_path, formats=["html"])


def test_a_copy_of_an_earlier_template_still_finds_the_names_that_it_reads():
    parts = """
        {% macro draw(block) %}
        {{ block.headline }} {{ block.concerns|length }} {{ block.ranking.columns[0].wordy }}
        {% set row = block.ranking.table.groups[0].rows[0] %}
        {{ row[0].pen.name }} {{ row[3].strip.whiskers[0].look }} {{ pens[0].name }} {{ "a_b"|joints }}
        {% endmacro %}"""
    results = experiments.with_look(
        experiments.plain(), sections=["summary"], templates={"parts.html": parts}
    )
    assert Page(results).text.endswith(f"{results.headline.text} 0 False run-2 better run-0 ['a_', 'b']")


def test_an_edited_results_file_cannot_add_styles_or_fetch_a_logo():
    html = html_of(experiments.with_look(with_templates(), accent="red}body{display:none", logo="logo.png"))
    assert "body{display" not in html
    assert "logo.png" not in html


def test_a_page_that_includes_only_the_screens_main_style_sheet_gets_the_rest_of_it():
    own_page = html_of(with_templates(report_html='{% include "screen.css" %}'))
    for page in (own_page, html_of(with_templates())):
        assert page.count(".scroll { overflow-x: auto") == 1

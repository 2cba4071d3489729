"""The report's numbers, words and files, and its page in a browser. test_demo.py has it after real trainings."""

import os
import re
import shutil
import statistics
import subprocess
from types import SimpleNamespace

import pandas as pd
import pytest
import sacrebleu
from playwright.sync_api import expect, sync_playwright

from sgcl.config.files.loading import load_experiment
from sgcl.plan.planning import plan_of_folder
from sgcl.report import page as report_page
from sgcl.report.results import Results
from sgcl.report.sections.settings import experiment_file
from sgcl.report.table_files import escape_latex
from sgcl.runtime import locks
from tests.results.staged_results import FORMULA, MARKUP, stage
from tests.running import settings, table
from tests.warm import sgcl


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    plan = stage(folder)
    # As if the experiment were still running.
    driver = locks.claim(plan.folder, "driver")
    sgcl("run", "staged.yaml", "report", cwd=folder)
    os.close(driver)
    return plan.folder


@pytest.fixture(scope="module")
def browsed(results, tmp_path_factory):
    """The page, far from its folder, with the requests that it made and the errors that it met."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH; tests/install_browser.sh installs it as root on Debian")
    alone = shutil.copy(results / "report.html", tmp_path_factory.mktemp("alone"))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        requests, errors = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(f"file://{alone}")
        yield page, requests, errors


def reported(results, name):
    return table(results / f"report/tables/{name}.tsv")


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def test_the_page_needs_nothing_beside_itself(browsed, results):
    page, requests, errors = browsed
    assert [url for url in requests if not url.startswith("data:")] == [page.url] and errors == []
    widths = page.eval_on_selector_all("img", "images => images.map(image => image.naturalWidth)")
    assert len(widths) == len(list(results.glob("report/figures/*.pdf"))) > 5 and min(widths) > 1000
    links = page.eval_on_selector_all(".files a", "links => links.map(a => decodeURI(a.getAttribute('href')))")
    assert {results / link for link in links} == set(results.glob("report/*/*"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    expect(page.locator("#answer .headline")).to_contain_text("Over all test sets, dynamic leads")


def test_the_search_finds_chinese_and_markup_stays_text(browsed):
    page, *_ = browsed
    box, rows = page.locator("#hardest input"), page.locator("#hardest tbody tr:visible")
    expect(rows).to_have_count(30)
    for words in ("翻译", "<SCRIPT> 机器"):
        box.fill(words)
        assert rows.locator("td").all_inner_texts() == [
            "web.zh",
            "1",
            "0.00",
            "机器 翻译 很 难",
            MARKUP,
            "translation 201",
        ]
    expect(page.locator("#hardest output")).to_have_text("1 of 30 pairs")
    box.fill("absent")
    expect(rows).to_have_count(0)
    box.fill("")
    expect(rows).to_have_count(30)
    assert page.title() != "ran" and page.locator("td :not(mark)").count() == 0
    assert "<b>wrong</b>" in page.locator("#sentences-fixed").inner_text()


def test_a_chinese_name_is_drawn_in_a_font_that_has_it(results):
    if not (shutil.which("fc-list") and subprocess.check_output(["fc-list", ":lang=zh"])):
        pytest.skip("no Chinese font is installed")
    assert "missing from font" not in (results / "logs/report/partial.log").read_text()
    assert len(set(re.findall(rb"/BaseFont /(\S+)", (results / "report/figures/differences.pdf").read_bytes()))) > 1


def test_scores_are_sacrebleus_although_there_is_no_summary(results):
    assert not (results / "summary.tsv").exists() and not (results / "checkpoints").exists()
    references = lines_of(results.parents[1] / "test.en")
    rows, below = reported(results, "results-新闻"), {}
    assert len(rows) == 5 * 3 + 7
    for row in rows:
        lines, vanilla = (
            lines_of(results / f"translations/{system}/seed-{row['seed']}/新闻.txt")
            for system in (row["system"], "vanilla")
        )
        bleu, baseline = (sacrebleu.corpus_bleu(texts, [references]).score for texts in (lines, vanilla))
        assert float(row["bleu"]) == round(bleu, 2)
        assert float(row["difference"] or 0) == pytest.approx(bleu - baseline, abs=0.011)
        assert len(row["mark"]) == sum(float(row["p_sign"] or 1) < level for level in (0.05, 0.01))
        below.setdefault(row["system"], []).extend(
            sacrebleu.sentence_bleu(line, [reference], smooth_method="add-k").score < 10
            for line, reference in zip(lines, references, strict=True)
        )
    shares = {row["system"]: float(row["percent_新闻"]) for row in reported(results, "below-10")}
    assert shares == pytest.approx({system: 100 * statistics.mean(flags) for system, flags in below.items()})
    assert shares["vanilla"] > 0


def test_the_papers_figures_stand_beside_tokenized_and_compound_split_bleu(results):
    rows = {row["system"]: row for row in reported(results, "paper")}
    assert (rows["dynamic"]["paper"], rows["dynamic"]["paper_gain"]) == ("25.34", "1.56")
    assert (rows["norm"]["paper"], rows["norm"]["paper_gain"]) == ("25.25", "1.56")
    texts = [results / "translations/norm/seed-1/newstest2017.txt", results.parents[1] / "test.en"]
    for column, hyphen in {"tokenized": "-", "compound_split": " HYPHEN "}.items():
        lines, references = (
            [re.sub("([<>/.])", r" \1 ", line).replace("'s", " 's").replace("-", hyphen) for line in lines_of(path)]
            for path in texts
        )
        expected = sacrebleu.corpus_bleu(lines, [references], tokenize="none", force=True).score
        assert float(rows["norm"][column]) == pytest.approx(expected) != float(rows["norm"]["sacrebleu"])


def test_recovery_is_that_of_the_ranking_and_each_pair_that_of_its_line(results):
    ranked = table(results / "rankings/recovery/seed-1/subsets.tsv")
    for row in reported(results, "subsets"):
        scores = [float(pair["score"]) for pair in ranked if pair["subset"] == row["subset"]]
        found = [float(row[key]) for key in ("pairs", "lowest", "highest", "mean")]
        assert found == pytest.approx([75, min(scores), max(scores), statistics.mean(scores)], abs=1e-3)
    share = statistics.mean(float(pair["score"]) < 10 for pair in ranked)
    assert f"{share:.1%} lie below 10" in (results / "report.html").read_text()
    sources = [line for name in ("news", "web") for line in lines_of(results.parents[1] / f"{name}.zh")]
    lowest = [pair["line"] for pair in sorted(ranked, key=lambda pair: float(pair["score"]))[:30]]
    hardest = reported(results, "hardest")
    assert [row["source"] for row in hardest] == [sources[int(line) - 1] for line in lowest]
    for row in [*hardest, *reported(results, "examples"), *reported(results, "dropped")]:
        assert lines_of(results.parents[1] / row["corpus"])[int(row["line"]) - 1] == row["source"]
    news, web = reported(results, "corpora")
    assert (news["pairs"], web["pairs"]) == ("200", "100")
    assert float(web["hardest"]) == sum(int(line) > 200 for line in lowest)
    assert [row["source"] for row in reported(results, "dropped")] == ["dropped copy"]


def test_the_agreement_of_rankings_is_shown(results):
    scores = [
        pd.read_table(results / f"rankings/{name}/seed-1/subsets.tsv")["score"] for name in ("recovery", "length")
    ]
    row = reported(results, "agreement")[0]
    assert (row["first"], row["second"]) == ("recovery", "length") and (
        results / "report/figures/agreement.pdf"
    ).exists()
    assert float(row["rank_correlation"]) == pytest.approx(scores[0].corr(-scores[1], "spearman"), abs=1e-4)
    quoted = re.findall(r"with shortness\D*? is ([-+][\d.]*\d)", (results / "report.html").read_text())
    assert quoted == [f"{float(row['rank_correlation']):+.3f}"]


def test_corpus_text_is_no_formula_and_no_latex(results):
    assert [row["reference"] for row in reported(results, "hardest")[:2]] == [MARKUP, f"'{FORMULA}"]
    rows = [line for line in lines_of(results / "report/tables/hardest.tex") if line.endswith(r"\\")]
    assert len(rows) == 31 and {row.count(" & ") for row in rows} == {5}
    assert r"\&amp; \{\{ 7 {*} 7 \}\} \textbackslash{}input\{x\} 5\% \$\_\#" in rows[1].replace(r"\allowbreak{}", "")
    assert escape_latex("[a] --- ~^^5c\x07") == r"{[}a] -{}-{}- \textasciitilde{}" + r"\textasciicircum{}" * 2 + "5c "


def test_the_written_settings_give_the_same_experiment_without_secrets(results):
    original, written = (
        load_experiment([file], []) for file in (results.parents[1] / "staged.yaml", results / "report/experiment.yaml")
    )
    assert written == original
    address = {"url": "https://me:secret@example.org/a.tgz?token=secret", "sha256": "a" * 64}
    experiment = load_experiment([results.parents[1] / "staged.yaml"], [("data.downloads.a", address)])
    text = experiment_file(SimpleNamespace(settings=experiment.all_values()))
    assert "url: https://example.org/a.tgz\n" in text and "secret" not in text


def test_one_system_shows_its_translations_and_asks_of_no_curriculum(results, tmp_path):
    copy = shutil.copytree(results.parents[1], tmp_path / "copy") / "results/staged"
    alone = settings({"systems": "vanilla", "first_seed_only": "[]", "own_systems": "{}"})
    sgcl("run", "staged.yaml", "report", *alone, cwd=copy.parents[1])
    translations = lines_of(copy / "translations/vanilla/seed-1/newstest2017.txt")
    rows = reported(copy, "translations")
    assert rows and all(row["translation"] == translations[int(row["line"]) - 1] for row in rows)
    question = "Does a curriculum help?"
    assert question in (results / "report.html").read_text() and question not in (copy / "report.html").read_text()


def test_a_warning_is_shown_with_the_backticks_of_its_corpus(results, tmp_path, monkeypatch):
    monkeypatch.setattr(report_page, "_SECTIONS", ())
    monkeypatch.setattr(report_page, "_notices", lambda _: ["line 3: ``None`` or <b>"])
    text = report_page.write_files_and_page(Results(plan_of_folder(results, [])), tmp_path)
    assert "<li>line 3: ``None`` or &lt;b&gt;</li>" in text


def test_a_folder_without_results_is_named(tmp_path):
    assert "holds no results yet" in sgcl("run", "demo", "report", cwd=tmp_path, status=2)


def test_a_second_report_is_written_only_if_the_results_or_the_settings_differ(results, tmp_path):
    copy = shutil.copytree(results.parents[1], tmp_path / "copy", copy_function=shutil.copyfile)
    assert "nothing has finished since" in sgcl("run", "staged.yaml", "report", cwd=copy)
    (copy / "results/staged/report/tables/hardest.tex").write_text("edited")
    sgcl("run", "staged.yaml", "report", "--set", "evaluation.beam=2", cwd=copy)
    assert [file.read_text() for file in copy.glob("results/staged/report-kept/*/*/*")] == ["edited"]
    assert "scores came from other settings or inputs" in (copy / "results/staged/report.html").read_text()
    assert not list(copy.glob("results/staged/report/tables/results-*"))

import pytest
import regex

from sgcl.spans import find_spans, paired, without_spans

WHOLE = {
    "placeholder": "%s %d %5.2f %(folder)s %1$s %lld %-10s %% %1 %<PRIu64> {} {0} {name} {a.b[0]!r:>10} {{name}} "
    "${HOME} %{count} $PATH {0:{width}}",
    "tag": "<b> </b> <br/> <x:y> &nbsp; &#160; <!--note--> <0>",
    "code": "`a` ``a`b`` :func:`len` :c:func:`PyList_New` `Python`_ |version| [#]_ <code>x</code>",
    "address": "https://example.org/a_b?x=17&y=%20 https://en.wikipedia.org/wiki/Go_(game) www.example.org "
    "a.b@example.org <https://example.org> /usr/bin/env example.org setup.py",
    "emoji": "🙂 👍🏽 👨‍👩‍👧 🇫🇷 ❤️ 1️⃣",
    "number": "7 48213 3.75 2,000 9:30 3.11.2 ٣٤ 0x1F IPv6",
}


@pytest.mark.parametrize(("kind", "span"), [(kind, span) for kind, spans in WHOLE.items() for span in spans.split()])
@pytest.mark.parametrize("around", ["{}", "See {}.", "({}), or not", "请看{}。"])
def test_a_span_is_found_whole(kind, span, around):
    if around.startswith("请") and span in ("|version|", "/usr/bin/env", "example.org", "setup.py"):
        around = "请看 {}。"
    assert [(found.kind, found.text) for found in find_spans(around.format(span))] == [(kind, span)]


@pytest.mark.parametrize(
    ("text", "spans"),
    [
        ("Half, e.g. and/or a < b > c, is 50% of it.Next", ["50"]),
        ("5%ige 50%-os 7%s", ["5", "50", "7", "%s"]),
        ("Use `this' or `that' one", []),
        ("the 3rd of 1990s", ["3", "1990"]),
        ('<a href="a>b" class=x>Go</a>', ['<a href="a>b" class=x>', "</a>"]),
        ("See [the `a` page](http://a.b/c) now", ["[", "`a`", "](http://a.b/c)"]),
        ("See `the site <http://a.b>`_ or :ref:`this <a-1>`.", ["`", " <http://a.b>`_", ":ref:`", " <a-1>`"]),
        ("``a <b>`` and ``c``", ["``a <b>``", "``c``"]),
        ("请访问https://example.org了解", ["https://example.org"]),
    ],
)
def test_words_are_left_out(text, spans):
    found = find_spans(text)
    assert [span.text for span in found] == [text[span.start : span.end] for span in found] == spans


def test_own_patterns_take_in_what_they_overlap():
    found = find_spans("Order AB-12.5 from ACME, `ACME x`", [regex.compile(r"AB-\d+"), regex.compile("(?i)acme|")])
    assert [(span.kind, span.text) for span in found] == [("own", "AB-12.5"), ("own", "ACME"), ("code", "`ACME x`")]


def test_elements_and_links_are_paired():
    text = "<p><B>a<br>[b](c)</b> <Enter></p></i>"
    assert paired(find_spans(text)) == {0: 7, 1: 5, 3: 4}
    assert without_spans(text, find_spans(text), "_") == "__a__b__ ___"

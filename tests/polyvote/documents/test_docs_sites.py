"""In each source here, every `word` is to be translated, and all else is to stay."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from polyvote_schemas.errors import UsageError
from tests.support.documents import read, texts, translated


def assert_only_words_change(source, format):
    assert translated(source, format) == source.replace("word", "WORD")


@pytest.mark.parametrize(
    "source",
    [
        "!!! note\n\n    word\n\n        code\n\n    - word\n\nword",
        '!!! tip inline end "word `a`"\n    word\n\n    ??? b ""\n\n        word\n',
        '=== "word"\n\n    word\n\n=== "word"\n    ```\n    code\n    ```\n',
        '1. word\n\n    ???+ note "word"\n\n        word\n',
        "word\nword\n:   word\n\n    word\n:   word\n",
        ":::tip word\n\nword\n\n:::\n::: warning word\nword\n:::\n:::a[word]{#b}\n:::",
        "/// note | ## word\n    open: true\n\nword\n///",
        "::: package.module\n  options:\n    a: b\n\nword",
        "> [!tip]- word\n> word",
        "==word== word",
        '[TOC]\n\n--8<-- "a.md"\n\n--8<--\na.md\n--8<--\n\n*[HTML]: Markup',
        '[word](a){ .md-button } word ![word](b){ width="3" } *word*{: .c} ++ctrl+c++',
        "## word { #id .wide }\n\n{: .note }\nword",
        '<figure markdown="span">\n  ![word](a_b.png)\n  <figcaption>word</figcaption>\n</figure>',
        "word [word][a.b] [`c`][]",
        '[word]({{< ref "a b.md" >}}) [word]({{ site.url }}/a/) ![word]({% link a.png %})',
        "[word][a]\n\n[a]: {{ site.url }}/list",
        "{{< highlight python >}}\nfor a in b:\n\n    c(a)\n{{< /highlight >}}\nword",
        "{% highlight ruby %}\nputs a\n{% endhighlight %}",
        "word {{< highlight go >}}a := b{{< /highlight >}} word",
        '{{< tab lang="sh" >}}\nmake all\n{{< /tab >}}',
        'word\n{{% note\n  a="b" %}}\nword\n{{% /note %}}\n{% include a.html %}\nword',
        "import Tabs from '@theme/Tabs';\n\n<Tabs>\n  <Tab a={[b]}>\n    word\n  </Tab>\n</Tabs>",
        "word <![CDATA[>&< a]]> word <?php a > b ?>",
        "\n---\n\ntitle: word # a\nslug: a\nb:\n  title: c\ndescription: >\n  word\n---\nword",
        '+++\n\ntitle = "word"\nslug = "a"\n[b]\ntitle = "c"\n+++\nword',
        "---\ntitle: [a\n---\nword",
        "---\n\nword\n\n---\nword",
    ],
)
def test_a_sites_markers_are_kept(source):
    assert_only_words_change(source, "markdown")


def test_attributes_move_with_their_link():
    result = translated("see [it](a){ .b } now", "markdown", lambda _: "<g1>es</g1> jetzt sehen")
    assert result == "[es](a){ .b } jetzt sehen"


def test_a_translated_title_stays_one_string():
    result = translated("---\ntitle: a\n---\n", "markdown", lambda _: 'b: "c" #d')
    assert yaml.safe_load(result.strip("-\n")) == {"title": 'b: "c" #d'}


@pytest.mark.parametrize(
    ("source", "heading"),
    [
        ("## Set it up!\n[a](#set-it-up)", '## X<a id="set-it-up"></a>\n'),
        ("## The café\n[a]: #the-caf%C3%A9", '## X<a id="the-café"></a>\n'),
        ("# Use\n# Use\n[a](#use_1)", '# X\n# X<a id="use_1"></a>\n'),
        ("# Use {#use}\n[a](#use)", "# X {#use}\n"),
        ("# Use\n[a](other.md#use)", "# X\n"),
        ("# Use\n[a](#use)\n{{< toc >}}", "# X {#use}\n"),
    ],
)
def test_a_heading_that_the_page_links_to_keeps_its_id(source, heading):
    assert translated(source, "markdown", lambda _: "X").startswith(heading)


@pytest.mark.parametrize(
    "source",
    [
        "import {a} from 'b'\nexport const water = true\n\n# word\n\n```js\nconst a = 1\n```",
        "export function A() {\n  const b = '}'\n\nreturn <p>it's</p>\n}\n\nword",
        '<Tabs a={[\n  {b: "c > d"},\n\n]}>\n<Tab value="a" label="word">word</Tab>\n</Tabs>',
        "<A>\n  <B>\n      word\n      ```\n      code\n      ```\n  </B>\n</A>",
        "word {props.name} <A b={c > d} {...e}>word</A> {/* a note */} <>word</>",
        "{/* a\n\nnote */}\n\n{items.map(a => <b>text</b>)}",
        '<CodeBlock title="a.js">\n\nconst a\n\n</CodeBlock>\n\nword <code>a</code>',
        "word\n===\n\n- word\n  <A />\n- word\n\n| word |\n|---|\n| <A b='c' /> word |",
    ],
)
def test_mdx_keeps_its_code(source):
    assert_only_words_change(source, "mdx")


def test_a_sentence_of_mdx_is_whole_across_components():
    source = '<Note>\n  Ask <Link to="a">our\n  team</Link> about {name}.\n</Note>'
    assert texts(source, "mdx") == ["Ask <g1>our team</g1> about <x2/>."]


@given(st.lists(st.sampled_from(["import a", "{", "}", "<", "<b>", "\\", " ", ": ", "!!! ", "a"])))
def test_a_translation_never_becomes_mdx(words):
    text = "".join([*words, "a"]).strip()
    assert texts(translated("a", "mdx", lambda _: text), "mdx") == [text]


def test_mdx_with_an_open_brace_is_refused():
    with pytest.raises(UsageError, match=r"'\{b' is not closed"):
        read("a {b", "mdx")

import json

import pytest

from tests.support.documents import texts, translated

ONE, MORE = "%d BOX", "%d BOXES"


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("stem", ["box_", ""])
@pytest.mark.parametrize(
    ("target", "forms"),
    [
        ("de", {"one": ONE, "other": MORE}),
        ("ro", {"one": ONE, "few": MORE, "other": MORE}),
        ("ja", {"other": MORE}),
    ],
)
def test_a_plural_gets_the_targets_forms_in_the_files_layout(indent, stem, target, forms):
    def file(forms):
        return json.dumps({"a": {stem + form: forms[form] for form in forms}}, indent=indent)

    source = file({"one": "%d box", "other": "%d boxes"})
    assert translated(source, "json", target=target) == file(forms)
    assert texts(source, "json") == ["%d box", "%d boxes"]


def test_a_key_that_only_ends_like_a_plural_is_not_lost():
    source = '{"step_one": "a", "step_other": "b", "gender_other": "c"}'
    assert json.loads(translated(source, "json", target="ja")).keys() == json.loads(source).keys()

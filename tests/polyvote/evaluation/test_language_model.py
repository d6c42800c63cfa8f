import pytest
from hypothesis import given
from hypothesis import strategies as st

from polyvote._evaluation.language_model import CharacterModel


@given(st.lists(st.text("ab ", max_size=12), min_size=1), st.text("abz", min_size=4, max_size=4))
def test_the_probabilities_of_the_next_character_add_up_to_one(lines, context):
    model = CharacterModel(lines)
    seen = sum(model.probability(context + character) for character in "ab \n")
    assert seen + model.probability(context + "é") * (0x110000 - 4) == pytest.approx(1)


def test_a_text_is_likelier_in_its_own_domain():
    law = CharacterModel(["The parties agree to the terms of this contract."])
    medicine = CharacterModel(["Take two tablets with water after a meal."])
    for text, own, other in [("Both parties", law, medicine), ("One tablet", medicine, law)]:
        assert own.log_probability(text) > other.log_probability(text)

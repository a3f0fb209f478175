from swarms_tot.models import FunctionCall
from swarms_tot.models.local import calls
from tests.local.tiny import function

TEXT = {"type": "string"}


def bounded(max_tokens=1000, **properties):
    return calls.schema([function(**properties)], max_tokens)["anyOf"][0]["properties"]


def test_strings_share_the_cap_however_deep_they_lie():
    fields = bounded(title={"anyOf": [TEXT, {"type": "null"}]}, lines={"type": "array", "items": TEXT})
    assert fields["lines"]["maxItems"] == 8
    assert fields["title"]["anyOf"][0]["maxLength"] == fields["lines"]["items"]["maxLength"] == 2000 // 9
    assert TEXT == {"type": "string"}


def test_the_limits_of_the_schema_itself_stand():
    fields = bounded(a=TEXT | {"maxLength": 5}, b=TEXT | {"minLength": 5000}, c={"type": "array", "minItems": 20})
    assert (fields["a"]["maxLength"], fields["b"]["maxLength"], fields["c"]["maxItems"]) == (5, 5000, 20)


def test_a_property_may_be_named_like_a_keyword():
    assert set(bounded(type=TEXT, items=TEXT, properties=TEXT)) == {"type", "items", "properties"}


def test_a_call_that_was_cut_off_keeps_its_name():
    functions = [function(), function("look")]
    assert calls.read('{"name": "look", "arguments": {"a": "b', functions) == FunctionCall("look", '{"a": "b')


def test_the_model_is_told_of_each_tool_and_field():
    told = calls.instructions([function(a=TEXT | {"description": "The sum."}), function("look", city=TEXT)])
    assert all(part in told for part in ("a: The sum.", '"look"', "city: string"))

"""The message registry agrees with its uses."""

import ast
import pickle
import re
from pathlib import Path
from string import Formatter

import derive
from derive.messages import TEMPLATES, TEMPLATES_BY_AREA, Message


def find_message_calls():
    """Yield the location, the code and the keywords of each call of `Message` in the source."""
    for path in Path(derive.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) == "Message":
                code = node.args[0]
                for choice in (code.body, code.orelse) if isinstance(code, ast.IfExp) else (code,):
                    keywords = {keyword.arg for keyword in node.keywords}
                    yield f"{path.name}:{node.lineno}", ast.literal_eval(choice), keywords


def test_calls_match_templates():
    fields = {code: {field for _, field, _, _ in Formatter().parse(text) if field} for code, text in TEMPLATES.items()}
    calls = list(find_message_calls())
    assert [location for location, code, keywords in calls if code not in fields or fields[code] - keywords] == []
    assert set(TEMPLATES) - {code for _, code, _ in calls} == set()


def test_codes_are_unique_and_kebab_case():
    codes = [code for templates in TEMPLATES_BY_AREA.values() for code in templates]
    assert [code for code in codes if codes.count(code) > 1 or not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", code)] == []


def test_reason_keeps_code_of_its_cause_through_pickling():
    reason = derive.check("q + 1 = 2").reason
    restored = pickle.loads(pickle.dumps(reason))
    assert isinstance(restored, Message)
    assert (restored, restored.code) == (reason, "undeclared-symbol")

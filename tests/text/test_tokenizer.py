import sys
import threading

import pytest

from fastca.text import Tokenizer, japanese


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("The Cats, and DOGS!", ["cats", "dogs"]),
        (
            "John's dog doesn't; John’s cat doesn’t; we'll see",
            ["john", "dog", "john", "cat", "see"],
        ),
        ("'quoted' “curly”—dashed snake_case", ["quoted", "curly", "dashed", "snake", "case"]),
        ("x 42 3.14 mp3 3d", ["mp3", "3d"]),
        ("ＦＵＬＬ　ｗｉｄｔｈ ﬁne Brand™", ["full", "width", "fine", "brand"]),
        ("café cafe\u0301 caf&eacute; caf&#233; caf&amp;eacute;", ["café"] * 5),
        ("co\xadoperate good👍️bad", ["cooperate", "good", "bad"]),
        ("हिन्दी текст", ["हिन्दी", "текст"]),
        ("see https://a.org/x?y=z&w, www.b.org/page or first.last@c.org today", ["see", "today"]),
        ("awww.nice @handle", ["awww", "nice", "handle"]),
        ('<p class="big">red<br/>wine</p><!-- note --><script>var xs</script>', ["red", "wine"]),
        ("&lt;b&gt;bold&lt;/b&gt;&nbsp;move", ["bold", "move"]),
        ("low<high and left>right, fish&notes", ["low", "high", "left", "right", "fish", "notes"]),
        ("the <script> tag runs code", ["tag", "runs", "code"]),
        ("half\ud800pair nul\0byte", ["half", "pair", "nul", "byte"]),
    ],
)
def test_english(text, terms):
    assert Tokenizer()(text) == terms


def test_stop_words_can_be_dropped_replaced_or_extended():
    text = "the red wine"
    assert Tokenizer(stop_words=None)(text) == ["the", "red", "wine"]
    assert Tokenizer(stop_words=["RED"])(text) == ["the", "wine"]
    assert Tokenizer(extra_stop_words={"Ｒｅｄ"})(text) == ["wine"]


def test_own_tokenizer_is_taken_at_its_word():
    split = Tokenizer(tokenizer=lambda text: text.split("|"), extra_stop_words=["C"])
    assert split("The|New York|C|C++||1") == ["The", "New York", "C++", "1"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "fr"}, "language must be"),
        ({"stop_words": "english"}, "stop_words must be a list"),
        ({"parts_of_speech": ["nouns"]}, "got 'nouns'"),
        ({"tokenizer": "mecab"}, "must be a function"),
        ({"tokenizer": str.lower}, "must return a list"),
        ({"tokenizer": lambda text: [1]}, "Tokens must be strings"),
        ({"tokenizer": lambda text: [b"raw"]}, "Tokens must be strings"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        Tokenizer(**options)("text")


def test_only_japanese_text_needs_the_extra(monkeypatch):
    monkeypatch.setattr(japanese, "_threads", threading.local())
    monkeypatch.setitem(sys.modules, "fugashi", None)
    assert Tokenizer()("shrug (ツ) 猫") == ["shrug", "猫"]
    assert Tokenizer("en")("東京 tower") == ["東京", "tower"]
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[ja\]"):
        Tokenizer()("東京 tower")


class TestJapanese:
    @pytest.fixture(autouse=True)
    def _analyser(self):
        pytest.importorskip("fugashi")

    @pytest.mark.parametrize(
        ("text", "terms"),
        [
            ("猫が走った。猫は走らない。", ["猫", "走る", "猫", "走る"]),
            ("おいしかった、美味しい、ｺｰﾋｰ", ["美味しい", "美味しい", "コーヒー"]),
            ("大阪の図書館で田中さんは不親切だった", ["大阪", "図書館", "田中", "不親切"]),
            (
                "ＭＰ３とthe iPhone's caseは便利\nred\nwine",
                ["mp3", "iphone", "case", "便利", "red", "wine"],
            ),
            ("詳細はhttps://a.jp/xで<b>確認</b>している", ["詳細", "確認"]),
            ("犬と\0猫と\ud800鳥", ["犬", "猫", "鳥"]),
            ("子供達が3人", ["子供"]),
        ],
    )
    def test_lemmas(self, text, terms):
        assert Tokenizer()(text) == terms

    def test_parts_of_speech(self):
        text = "京都で静かな猫がゆっくり歩く"
        assert Tokenizer(parts_of_speech=["verb", "adverb"])(text) == ["ゆっくり", "歩く"]
        assert Tokenizer(parts_of_speech=["名詞-固有名詞"])(text) == ["京都"]

    def test_stop_words_may_be_typed_in_any_form(self):
        assert Tokenizer(extra_stop_words=["おいしい"])("美味しかった料理") == ["料理"]

    def test_a_long_text_is_cut_between_sentences(self):
        assert Tokenizer()("図書館で本を読んだ。" * 3000) == ["図書館", "本", "読む"] * 3000

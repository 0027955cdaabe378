import pytest

from fastca.io import read_table
from tests.io.files import content, write


def crosstab(labels):
    return ",a,b\r\n" + "".join(f"{label},1,2\r\n" for label in labels)


JAPANESE = [
    ["男", "女"],
    ["犬", "猫"],
    ["20代", "30代"],
    ["はい", "いいえ"],
    ["①満足", "髙橋", "表示～"],
    ["認知", "高知"],
    ["A社", "B社"],
]
WESTERN = [
    ["café", "x"],
    ["Männer", "Frauen"],
    ["18–24", "25–34"],
    ["niño", "Köln"],
    ["Men’s", "don’t", "Málaga"],
]


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [(labels, "cp932") for labels in JAPANESE]
    + [(labels, "cp1252") for labels in WESTERN]
    + [(["東京", "ありがとう", "大阪"], "euc-jp")]
    + [
        (labels, encoding)
        for labels in (["男", "é"], ["x", "y"])
        for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
    ],
)
def test_tiny_files_need_no_option(tmp_path, labels, encoding):
    table = read_table(write(tmp_path, crosstab(labels), encoding=encoding))
    assert content(table)[:2] == (labels, ["a", "b"])
    assert bool(table.notes) == (not encoding.startswith("utf"))


@pytest.mark.parametrize("word", [*"男女犬猫北南計運連肺", "ｱｲｽ", "髙橋"])
def test_one_japanese_word_is_read_or_refused_but_never_garbled(tmp_path, word):
    path = write(tmp_path, crosstab([word, "x"]), encoding="cp932")
    try:
        outcome = read_table(path).row_labels[0]
    except ValueError as error:
        outcome = str(error)
    assert outcome == word or f"--encoding cp932 reads {word!r}" in outcome
    assert read_table(path, encoding="cp932").row_labels[0] == word


def test_japanese_after_a_long_stretch_of_ascii(tmp_path):
    labels = [*(f"item{number}" for number in range(20_000)), "東京", "大阪"]
    assert (
        list(read_table(write(tmp_path, crosstab(labels), encoding="cp932")).row_labels) == labels
    )


def test_a_wrong_encoding_is_named(tmp_path):
    path = write(tmp_path, crosstab(["東京", "大阪"]), encoding="cp932")
    with pytest.raises(ValueError, match=r"not valid utf-8 near.*--encoding"):
        read_table(path, encoding="utf-8")
    with pytest.raises(ValueError, match="Unknown encoding 'sjs'"):
        read_table(path, encoding="sjs")


def test_a_binary_file_is_refused(tmp_path):
    (tmp_path / "table.csv").write_bytes(bytes(range(256)) * 8)
    with pytest.raises(ValueError, match="not a text file"):
        read_table(tmp_path / "table.csv")

import gzip
import json
import os
import sys

import pandas as pd
import pytest

from fastca.io import read_documents

ROWS = [
    {"id": "007", "shop": "north", "review": 'Fresh bread, "warm"\nand cheap every morning'},
    {"id": "008", "shop": "", "review": ""},
    {
        "id": "009",
        "shop": "南",
        "review": "パンが焼きたてで、とても美味しかったです。また買いに行きます。",
    },
]
EXPECTED = [(row["review"], row["id"], row["shop"]) for row in ROWS]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


@pytest.mark.parametrize(
    ("name", "needs", "write"),
    [
        ("a.csv", "csv", lambda frame, path: frame.to_csv(path, index=False)),
        ("a.csv", "csv", lambda frame, path: frame.to_csv(path, index=False, encoding="cp932")),
        ("a.tsv.gz", "csv", lambda frame, path: frame.to_csv(path, index=False, sep="\t")),
        ("a.txt", "csv", lambda f, path: f.to_csv(path, index=False, sep="\t", encoding="utf-16")),
        ("a.xlsx", "openpyxl", lambda frame, path: frame.to_excel(path, index=False)),
        ("a.parquet", "pyarrow", lambda frame, path: frame.to_parquet(path)),
        (
            "a.jsonl.gz",
            "json",
            lambda frame, path: frame.to_json(path, orient="records", lines=True),
        ),
    ],
)
def test_every_format_gives_the_same_documents(tmp_path, name, needs, write):
    pytest.importorskip(needs)
    write(pd.DataFrame(ROWS), tmp_path / name)
    corpus = read_documents(tmp_path / name, group="shop")
    assert list(corpus) == list(corpus) == EXPECTED
    assert corpus.notes[-1] == "The texts are from the column 'review'."


def test_several_text_columns_are_joined_and_rows_label_them(tmp_path):
    (tmp_path / "a.csv").write_text("title,body\nred,wine\ngreen,tea\n")
    corpus = read_documents(tmp_path / "a.csv", text=["body", "title"])
    assert list(corpus) == [("wine\nred", 2, None), ("tea\ngreen", 3, None)]
    with pytest.raises(ValueError, match="Name one of 'title', 'body' with --text"):
        read_documents(tmp_path / "a.csv")


def test_json_lines_may_lack_values(tmp_path):
    records = [*[{"Text": "red"}] * 300, {"Text": None, "g": 1}, {"g": float("nan")}]
    documents = list(read_documents(write_lines(tmp_path / "a.jsonl", records), group="g"))
    assert documents[-3:] == [("red", 300, ""), (None, 301, "1"), (None, 302, "")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ('{"text": "a"}\n{"text": \n', {}, "line 2: .* is not a JSON object"),
        ('[{"text": "a"}]', {}, "one whole object on each line"),
        ('{"text": "a"}', {"group": "shop"}, "no key 'shop'. It has 'text'"),
        ('{"text": "a", "g": [1]}', {"group": "g"}, "line 1: .* is not a single name"),
    ],
)
def test_bad_json_lines(tmp_path, content, options, message):
    (tmp_path / "a.jsonl").write_text(content)
    with pytest.raises(ValueError, match=message):
        list(read_documents(tmp_path / "a.jsonl", **options))


def test_a_text_file_has_a_document_on_each_line(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"\xef\xbb\xbfred, wine\r\n\r\ntea")
    assert list(read_documents(tmp_path / "a.txt")) == [("red, wine", 1, None), ("tea", 3, None)]


def test_folder(tmp_path):
    with pytest.raises(ValueError, match=r"no \.txt files"):
        read_documents(tmp_path)
    (tmp_path / "south").mkdir()
    (tmp_path / "south" / "b.TXT").write_bytes(ROWS[2]["review"].encode("cp932"))
    (tmp_path / "south" / "c.txt.gz").write_bytes(gzip.compress(b""))
    (tmp_path / "a.txt").write_text("red")
    (tmp_path / "._a.txt").write_bytes(b"\0\5\26\7")
    (tmp_path / "notes.pdf").touch()
    corpus = read_documents(tmp_path, group="folder")
    assert list(corpus) == [
        ("red", "a.txt", ""),
        (ROWS[2]["review"], "south/b.TXT", "south"),
        ("", "south/c.txt.gz", "south"),
    ]
    assert corpus.notes == ("Skipped 1 file other than .txt: 'notes.pdf'.",)
    with pytest.raises(ValueError, match="'folder' or 'file'"):
        read_documents(tmp_path, group="author")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode names")
def test_a_file_name_in_another_encoding_gives_a_printable_label(tmp_path):
    (tmp_path / os.fsdecode("猫.txt".encode("cp932"))).write_text("meow")
    assert list(read_documents(tmp_path, group="file")) == [("meow", r"\x94L.txt", r"\x94L.txt")]


def test_a_group_is_the_same_with_its_accents_stored_apart(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("shop,text\nパン屋,fresh bread\nハ\u309aン屋,warm rolls\n", encoding="utf-8")
    assert {document.group for document in read_documents(path, group="shop")} == {"パン屋"}

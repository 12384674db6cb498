import gzip

import pytest
from Bio import AlignIO

from pottsbench.core import DNA, PROTEIN, RNA, Alignment, Alphabet, PottsbenchError, read_alignment, write_alignment

ROWS = ["ACDEF-HIK", "AC-EFGHIW"]


@pytest.mark.parametrize(
    "content",
    [
        b">a\nACDEF-HIK\n>b\nAC-EFGHIW\n",
        b"\xef\xbb\xbf>a\r\nACDEF\r\n-HIK\r\n\r\n>b\r\nAC-EF \r\nGHIW",
        b">a\rACDEF-HIK\r>b\rAC-EFGHIW\r",
        b">a\nacdef-hik\n>b\nac-efghiw\n",
        b">a\nacdef-hik\n>b\nAC-EFGHIW\n",
        b">a\nACDEF.HIK*\n>a\nACXEFGHIW\n",
        b"#9\t1\n>ss_pred\nCCCHHHCCC\n>\nACDEF-HIK\n>\xe9\nACmm-EFGHIW\n",
        b">a\nAC..DEF-HIK\n>b\nACmm-EFGHIW\n",
        b"\nACDEFBHIK\nAC-EFGHIW\n\n",
        gzip.compress(b"ACDEF-HIK\nAC-EFGHIW\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "a").write_bytes(content)
    assert read_alignment(tmp_path / "a").rows() == ROWS


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b" \n", "empty"),
        (b">a\n", "no sequences"),
        (b">a\nACD\n>b\nAC\n>c\nACD\n", r"row 2 \(b\) has 2 columns, but row 1 \(a\) has 3"),
        (b"ACDE\nAC/E\n", "row 2, column 3: '/'"),
        ("ACDE\nACÉE\n".encode(), "row 2, column 3: 'É'"),
        (">a\nACD\n".encode("utf-16"), "UTF-8"),
        (gzip.compress(b"ACDE\n" * 99)[:-9], "cut short"),
    ],
)
def test_bad_files_name_the_place_and_the_cause(tmp_path, content, message):
    (tmp_path / "bad.fa").write_bytes(content)
    with pytest.raises(PottsbenchError, match=f"bad.fa: .*{message}"):
        read_alignment(tmp_path / "bad.fa")


@pytest.mark.parametrize(
    ("row", "alphabet"),
    [("ACGUN-", RNA), ("acgtt", DNA), ("ACDEX", PROTEIN), ("ABCDB", Alphabet("ABCD")), ("0110", Alphabet("01"))],
)
def test_alphabets_are_recognised(row, alphabet):
    assert Alignment.from_rows([row]).alphabet == alphabet


def test_biopython_reads_what_is_written(tmp_path):
    alignment = Alignment.from_rows(ROWS, ["one", "two words"])
    write_alignment(alignment, tmp_path / "a.fasta")
    records = AlignIO.read(tmp_path / "a.fasta", "fasta")
    assert [(each.description, each.seq) for each in records] == list(zip(alignment.names, ROWS, strict=True))
    write_alignment(alignment, tmp_path / "a.aln.gz")
    assert gzip.decompress((tmp_path / "a.aln.gz").read_bytes()).decode().split() == ROWS

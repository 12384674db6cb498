import pytest

from pottsbench.core import PottsbenchError, read_measurements
from pottsbench.core.io.measurements import read_name_pairs


def test_the_only_column_of_numbers_is_the_measurement(tmp_path):
    (file := tmp_path / "table.csv").write_text("remark;mutant;fitness\nagain;A2C;-0,5\n;A2D;1\n")
    assert read_measurements(file) == [("A2C", -0.5), ("A2D", 1)]
    file.write_text("mutant,fitness,error\nA2C,-0.5,0.1\n")
    with pytest.raises(PottsbenchError, match="--column"):
        read_measurements(file)
    assert read_measurements(file, "Error") == [("A2C", 0.1)]


@pytest.mark.parametrize("text", ["k1 r1\nk2 r2\n", "Known partners\nspecies,second,first\ns,r1,k1\ns,r2,k2\n"])
def test_partners_are_found_by_the_header(tmp_path, text):
    (tmp_path / "known.txt").write_text(text)
    assert read_name_pairs(tmp_path / "known.txt") == [("k1", "r1"), ("k2", "r2")]

import struct

import numpy as np
import pytest
from scipy import io, sparse

from evotab import read_table
from evotab.errors import UserError
from evotab.reading.cells import read_cells

VALUES = np.random.default_rng(0).uniform([300, 1, 3, 20], [700, 5, 9, 50], (36, 4)).round(2)
X, Y = VALUES[:, :3], VALUES[:, 3:]
NAMES = ["Heat", "Soak", "pH", "Uptake"]
UNNAMED, PAIRED = ["x1", "x2", "x3", "x4"], ["P1", "P2", "P3", "T"]


@pytest.fixture
def mat(tmp_path):
    def save(variables, **options):
        io.savemat(tmp_path / "data.mat", variables, **options)
        return tmp_path / "data.mat"

    return save


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({"res": VALUES}, UNNAMED),
        ({"res": VALUES.T, "n": 36, "about": "trials"}, UNNAMED),
        ({"res": sparse.csc_array(VALUES)}, UNNAMED),
        ({"res": VALUES.astype(np.float32)}, UNNAMED),
        ({"P": X.T, "T": Y.T}, PAIRED),
        ({"P": X, "T": Y}, PAIRED),
        ({"P": X, "T": Y.T}, PAIRED),
        ({"data": {"P": X.T, "T": Y.T}}, PAIRED),
        (dict(zip(NAMES, VALUES.T, strict=True)), NAMES),
        ({"runs": np.rec.fromarrays(VALUES.T, names=NAMES)}, NAMES),
        ({"raw": np.array([NAMES, *VALUES.tolist()], dtype=object)}, NAMES),
        ({"raw": np.array([NAMES, *VALUES.tolist()], dtype=object).T}, NAMES),
        ({"res": VALUES, "names": np.array(NAMES, dtype=object)}, NAMES),
        ({"res": VALUES, "names": np.array(NAMES)}, NAMES),
    ],
)
def test_variables_become_columns(mat, variables, names):
    table = read_table(mat(variables, do_compression=True))
    assert list(table) == names
    np.testing.assert_array_equal(table, VALUES)


def test_the_oldest_format_and_text_under_the_same_ending(mat, tmp_path):
    np.testing.assert_array_equal(read_table(mat({"res": VALUES}, format="4")), VALUES)
    np.savetxt(tmp_path / "text.mat", VALUES)
    np.testing.assert_array_equal(read_table(tmp_path / "text.mat"), VALUES)


def test_spectra_have_as_many_rows_as_their_target(mat):
    spectra = np.random.default_rng(0).random((36, 401))
    assert read_table(mat({"NIR": spectra, "octane": Y})).shape == (36, 402)
    with pytest.raises(UserError, match="--sideways"):
        read_table(mat({"NIR": spectra}))
    assert read_table(mat({"NIR": spectra}), sideways=False).shape == (36, 401)


def test_classes_as_words_or_as_the_toolbox_holds_them(mat):
    hot = np.eye(3)[np.arange(36) % 3]
    assert read_table(mat({"P": X.T, "T": hot.T}))["T"][:2].tolist() == ["class 1", "class 2"]
    words = np.array(["low", "high"] * 18, dtype=object)
    assert read_table(mat({"P": X, "T": words}))["T"].tolist() == list(words)


def test_training_and_test_variables_are_picked_by_name(mat):
    path = mat({"P_train": X[:26].T, "T_train": Y[:26].T, "P_test": X[26:].T, "T_test": Y[26:].T})
    with pytest.raises(UserError, match=r'"P_train" \(3 × 26\).*--sheet'):
        read_table(path)
    test = read_table(path, "p_test, T_test")
    assert list(test) == list(read_table(path, "P_train,T_train")) == PAIRED
    np.testing.assert_array_equal(test, VALUES[26:])


@pytest.mark.parametrize("rows", [1, 2, 3, 4, 12])
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_a_few_new_rows_go_by_the_models_names(mat, rows, turn):
    cells = read_cells(mat({"P": turn(X[:rows])}), names=PAIRED[:3])
    assert cells.as_numbers("P2").checked().values.tolist() == X[:rows, 1].tolist()


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"n": 3}, "holds no matrix"),
        ({"cube": np.ones((12, 3, 2))}, '"cube" is not a matrix'),
        ({"z": VALUES * 1j}, '"z" is not a matrix'),
        ({"parts": np.array([X, Y[:5]], dtype=object)}, '"parts" is not a matrix'),
        ({"a": np.ones((30, 14)), "b": np.ones((20, 14))}, "not one table"),
        ({"train": VALUES[:18], "test": VALUES[18:]}, "not one table"),
    ],
)
def test_what_is_no_table_is_refused(mat, variables, said):
    with pytest.raises(UserError, match=said):
        read_table(mat(variables))


def test_the_newest_format_and_a_damaged_file_are_refused(mat):
    path = mat({"res": VALUES})
    path.write_bytes(path.read_bytes()[:300])
    with pytest.raises(UserError, match="cannot be read as a MATLAB file"):
        read_table(path)
    path.write_bytes(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
    with pytest.raises(UserError, match="-v7"):
        read_table(path)


def test_a_table_object_is_refused(mat):
    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    # As MATLAB stores an object: class 17, three names, and a matrix that points to its content.
    path = mat({"pointer": np.uint32([[1], [2]])})
    header, pointer = path.read_bytes()[:128], path.read_bytes()[128:]
    names = b"".join(element(1, name) for name in (b"runs", b"MCOS", b"table"))
    path.write_bytes(header + element(14, element(6, struct.pack("<II", 17, 0)) + names + pointer))
    with pytest.raises(UserError, match=r"only MATLAB can read.*writetable"):
        read_table(path)

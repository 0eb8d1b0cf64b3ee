import csv

import pandas as pd
import pytest

from graphclust import Clustering, Graph, Members, write_labels

FORMULAS = ["=1+1", "+a", "-a", "@a", " =a", "\t1"]
OTHERS = ['say "<b>", & go', "two\nlines", "cr\ronly", "Zoë;"]


def result_of(names, **options):
    graph = Graph.from_edges(len(names), [], [], kind="distance", names=names)
    return Clustering(graph, [0] * (len(names) - 1) + [-1], **options)


def cells_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ","))


@pytest.mark.parametrize("name", ["labels.csv", "labels.tsv"])
def test_text_stays_text_in_a_spreadsheet_and_numbers_stay_numbers(name, tmp_path):
    names = [*FORMULAS, *OTHERS, -7]
    write_labels(result_of(names, row_attributes={"=role": names}), tmp_path / name)
    header, *rows = cells_of(tmp_path / name)
    expected = [*(f"'{text}" for text in FORMULAS), *OTHERS, "-7"]
    assert header == ["name", "cluster", "'=role"]
    assert rows == [[text, "-1" if text == "-7" else "0", text] for text in expected]


def test_parquet_keeps_names_as_they_are(tmp_path):
    write_labels(result_of(FORMULAS), tmp_path / "labels.parquet")
    assert pd.read_parquet(tmp_path / "labels.parquet")["name"].tolist() == FORMULAS


def test_rows_without_names_are_counted_and_overlaps_are_listed(tmp_path):
    graph = Graph.from_edges(3, [], [], kind="distance")
    result = Clustering(graph, [0, 0, 1], members=Members.from_sets([[0, 1], [1, 2]], 3))
    write_labels(result, tmp_path / "labels.csv")
    assert cells_of(tmp_path / "labels.csv") == [
        ["row", "cluster", "clusters"],
        ["0", "0", "0"],
        ["1", "0", "0 1"],
        ["2", "1", "1"],
    ]


def test_another_ending_or_object_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"must end in one of \.csv"):
        write_labels(result_of(OTHERS), tmp_path / "labels.xlsx")
    with pytest.raises(TypeError, match="must be a Clustering"):
        write_labels([0, 1], tmp_path / "labels.csv")


def test_names_of_clusters_have_a_column_of_their_own_and_stay_text(tmp_path):
    write_labels(result_of(["a", "b"]).rename({0: "=SUM(A:A)"}), tmp_path / "labels.csv")
    assert cells_of(tmp_path / "labels.csv") == [
        ["name", "cluster", "cluster_name"],
        ["a", "0", "'=SUM(A:A)"],
        ["b", "-1", ""],
    ]


def test_rows_without_names_take_those_of_what_they_are_about(tmp_path):
    result = Clustering(Graph.from_edges(2, [], [], kind="distance"), [0, 0])
    about = pd.DataFrame({"age": [30, 40]}, index=["Ann", "Bo"])
    write_labels(result.with_about(about), tmp_path / "labels.csv")
    assert cells_of(tmp_path / "labels.csv") == [["name", "cluster"], ["Ann", "0"], ["Bo", "0"]]

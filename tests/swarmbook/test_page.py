import base64
import io

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from swarmbook import colour, finding, page, palette, setup, show, slider, sliders, source, table
from swarmsvm.experiments import Study
from swarmsvm.models.pca import principal_axes

NOTICE = "synthetic stand-in, quick profile"


@pytest.fixture
def shown(monkeypatch):
    """Collects what is displayed: Markdown as text, anything else as its bundle."""
    items = []
    for module in (page, sliders):
        monkeypatch.setattr(module, "display", lambda x, **_: items.append(getattr(x, "data", x)))
    monkeypatch.setattr(page, "_notice", "")
    return items


@pytest.fixture
def stand_in(shown, monkeypatch):
    study = Study(None, None, quick=True, synthetic=True)
    monkeypatch.setattr("swarmsvm.experiments.open_study", lambda: study)
    with matplotlib.rc_context():
        assert setup() is study
    assert NOTICE in shown.pop()


def draw(t=0):
    figure = Figure(figsize=(3, 1))
    figure.subplots().plot([0, t], color="black")
    return figure


def test_a_finding_is_shown_when_conclusive(shown):
    finding("CMVO wins.\n\nBy a lot.")
    assert shown == ["> CMVO wins.\n> \n> By a lot."]


def test_a_notice_takes_the_place_of_a_finding(shown, stand_in):
    finding("CMVO wins.")
    assert NOTICE in shown[0]
    assert "wins" not in shown[0]


@pytest.mark.parametrize("fixed", [False, True])
def test_tables_and_figures_are_labelled_unless_fixed(shown, stand_in, fixed):
    table(pd.DataFrame({"a": [1]}), fixed=fixed)
    show(draw(), "A line.", fixed=fixed)
    assert (NOTICE in shown[0]) != fixed
    image = Image.open(io.BytesIO(base64.b64decode(shown[1]["image/png"]))).convert("RGB")
    red, _, blue = np.asarray(image, dtype=int).T
    assert ((red - blue) > 100).any() != fixed


def test_a_table_formats_each_kind_of_cell(shown):
    frame = pd.DataFrame({"rows": [1500, 2], "rate": [0.125, np.nan], "note": ["a|b", "$x$"]})
    table(frame.set_axis(pd.Index(["dos", "u2r"], name="class")), {"rate": ".1%"})
    assert shown[0].splitlines() == [
        "| class | rows | rate | note |",
        "| :-- | --: | --: | :-- |",
        r"| dos | 1,500 | 12.5% | a\|b |",
        "| u2r | 2 | – | $x$ |",
    ]


def test_source_is_the_librarys_own_with_a_short_docstring(shown):
    source(principal_axes)
    assert "Eq. 11-13" in shown[0]
    assert "Parameters" not in shown[0]
    names = {"np": np, "ArrayLike": None}
    exec(shown[0].removeprefix("```python").removesuffix("```"), names)
    assert names["principal_axes"]([[0], [2]])[1] == [2]


def test_a_slider_stores_every_setting_and_a_still_of_the_opening_one(shown):
    drawn = []
    slider(
        lambda t, c: drawn.append((t, c)) or draw(t), "Lines.", t=[1, -1], c="ab", start={"t": -1}
    )
    show(draw(-1), "The opening frame.")
    assert drawn[:4] == [(1, "a"), (1, "b"), (-1, "a"), (-1, "b")]
    assert shown[0]["image/png"] == shown[1]["image/png"]


def test_a_slider_escapes_its_text(shown):
    slider(lambda name: draw(), '"<b>', name=["</script>"])
    assert 'alt="&quot;&lt;b&gt;"' in shown[0]["text/html"]
    assert shown[0]["text/html"].count("</script>") == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [({}, "needs a control"), ({"t": []}, "some values"), ({"t": [1], "start": {"t": 2}}, "t = 2")],
)
def test_a_slider_refuses_what_it_cannot_show(options, cause):
    with pytest.raises(ValueError, match=cause):
        slider(draw, "Nothing.", **options)


def test_things_that_share_a_figure_differ_in_colour():
    for names in (
        ["CMVO", "MVO", "PSO", "IPSO", "GA", "ACO", "random search", "grid"],
        ["SVM", "LSSVM", "PSO-LSSVM", "IPSO-LSSVM", "ACO-LSSVM", "random"],
        ["normal", "probe", "dos", "u2r", "r2l"],
    ):
        assert len(set(map(colour, names))) == len(names)


def test_a_new_method_keeps_a_colour_of_its_own():
    names = ["CMVO", "MVO", "PSO", "GA", "random", "grey wolf", "grey whale"]
    assert len(set(palette(names).values())) == len(names)
    assert colour("Grey Wolf") == palette(names)["grey wolf"]

from importlib import resources
from itertools import chain

import pytest

from pcpipe.config import METHODS, NETWORKS
from pcpipe.config.loading import kind_of_preset, parse_assignments, resolve
from pcpipe.errors import UsageError
from pcpipe.workflows.sweep import load_sweep, plan_trials
from support import ROOT, save

KINDS = NETWORKS | METHODS


def test_flags_beat_the_file_which_beats_the_preset(tmp_path):
    file = save(tmp_path / "c.yaml", "\ufeffepochs: 3\r\ndropout: 0.1\r\nlearning_rate: 5e-4\r\n")
    flags = parse_assignments(["epochs=7", "head_widths=9,8", "transforms=true"])
    config = resolve(NETWORKS, "pointnet", "pointnet-narrow", file, flags)
    assert (config.epochs, config.dropout, config.learning_rate) == (7, 0.1, 5e-4)
    assert (config.widths, config.head_widths, config.transforms) == ((32, 64, 256), (9, 8), True)


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("epoch=3", "no setting 'epoch'; did you mean 'epochs'"),
        ("epochs=0", "epochs must be at least 1, not 0"),
        ("epochs=many", "epochs='many': input should be a valid integer"),
        ("learning_rate=.nan", "learning_rate must be at least 0"),
        ("res=[]", "res must be from 1"),
        ("schedule=fast", "'cosine', 'constant' or 'step'"),
        ("epochs", "key=value"),
        ("res=[1", "not valid YAML"),
    ],
)
def test_bad_settings(assignment, message):
    with pytest.raises(UsageError, match=message):
        resolve(METHODS, "pcdnet", None, None, parse_assignments([assignment]))


@pytest.mark.parametrize(
    "preset", sorted(f.name[:-5] for f in (resources.files("pcpipe.config") / "presets").iterdir())
)
def test_presets_load(preset):
    kind = kind_of_preset(preset, KINDS)
    assert isinstance(resolve(KINDS, kind, preset, None, {}), KINDS[kind])


@pytest.mark.parametrize("file", sorted((ROOT / "conf").glob("*.yaml")), ids=lambda file: file.name)
def test_example_files_load_and_differ_from_the_defaults(file):
    kind = file.stem.partition("-")[0]
    assert resolve(KINDS, kind, None, file, {}) != resolve(KINDS, kind, None, None, {})


@pytest.mark.parametrize("quick", [False, True])
@pytest.mark.parametrize(
    "file", sorted((ROOT / "conf/sweeps").iterdir()), ids=lambda file: file.name
)
def test_sweeps_plan_distinct_trials(file, quick):
    trials = [*chain(*plan_trials(load_sweep(file, quick), quick, has_task=False))]
    assert len({trial.label for trial in trials}) == len(trials) > 3

"""From `sweep` and a system's own keys to recipes, or to a refusal."""

import pytest

from sgcl.config.files.loading import load_experiment, with_overrides
from sgcl.config.systems.sweeps import edges, point_name
from sgcl.errors import UserError


@pytest.fixture
def load(tmp_path):
    def load(text, **overrides):
        (tmp_path / "e.yaml").write_text(f"extends: demo\n{text}\n")
        return load_experiment([tmp_path / "e.yaml"], list(overrides.items()))

    return load


def test_each_system_is_searched_over_the_keys_that_can_change_it(load):
    recipes = load("""
systems: [fixed, dynamic, competence, mert]
own_systems: {own: {training: {learning_rate: 0.1}, subsets: 3}}
sweep: {training.learning_rate: [1e-3, 2e-3], curriculum.subsets: [2, 4], curriculum.dynamic.wins: [1, 2, 3]}
""").recipes
    counts = {name: len(recipes.points(name)) for name in ("vanilla", "fixed", "dynamic", "competence", "own", "mert")}
    assert counts == {"vanilla": 2, "fixed": 4, "dynamic": 12, "competence": 2, "own": 0, "mert": 0}
    recipe = recipes.of("dynamic", recipes.trials("dynamic")["dynamic@wins-3+subsets-2+learning_rate-0.002"])
    assert (recipe.training.learning_rate, recipe.ranking) == (2e-3, "recovery-2-subsets")
    assert (recipe.schedule.options.wins, recipe.schedule.options.sample, recipe.schedule.options.cap) == (3, 100, 300)


def test_dotted_nested_and_overridden_keys_mean_the_same(load):
    wanted = {"training.warmup": [0.05, 0.1], "model.layers": [3]}
    assert load("sweep: {training.warmup: [5%, 1/10], model.layers: 3}").sweep == wanted
    assert load("sweep: {training: {warmup: [0.05, 0.1]}, model: {layers: [3]}}").sweep == wanted
    given = "sweep: {training.warmup: [1, 2], model.layers: [3], model.heads: [1]}"
    assert load(given, **{"sweep.training.warmup": ["5%", "10%"], "sweep.model.heads": None}).sweep == wanted
    assert load(given, sweep={}).sweep == {}


def test_shares_follow_a_systems_own_steps(load):
    recipes = load("own_systems: {long: {training: {steps: 1000}}, strict: {schedule: filter, drop: 30%}}").recipes
    long, vanilla = recipes.of("long"), recipes.of("vanilla")
    assert (long.training.warmup, long.schedule.options.phases, long.own_budget) == (80, [100] * 3, True)
    assert long.differences_from(vanilla) == "training.steps=1000" and long.budget != vanilla.budget
    assert recipes.of("strict").schedule.options.drop == 0.3 and not recipes.of("strict").own_budget


def test_stored_settings_keep_a_key_that_goes_back_to_its_default(load):
    experiment = load("own_systems: {own: {model: {dropout: 0.1}}}\nguides: {small: {model: {dropout: 0.1}}}")
    recipes = with_overrides(experiment, []).recipes
    assert [recipes.of(name).model.dropout for name in ("vanilla", "own", "guide-small")] == [0, 0.1, 0.1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "sweep:\n  model.layers: [1]\n  learning_rate: [1]",
            "line 4: sweep.learning_rate: .*'training.learning_rate'",
        ),
        ("sweep: {bpe.merges: [1, 2]}", "is no key of `model`, `training` or `curriculum`"),
        ("sweep: {training.learning_rate: [1e-3, 0.001]}", "0.001 is listed twice"),
        ("sweep: {training.learning_rate: [1e-3, -1]}", "greater than 0"),
        ("sweep: {training.learning_rate: [.nan]}", "finite"),
        ("sweep: {training.learning_rate: []}", "at least one value"),
        ("sweep: {training.warmup: [10, 10%]}", "all as shares"),
        ("sweep: {training.optimizer: [adam, moun]}", "Did you mean 'muon'"),
        ("sweep: {model.heads: [4, 5]}", "'vanilla' cannot be trained with model.heads=5"),
        ("sweep: {curriculum.fixed.phases: [[10, 10, 10], [400, 400, 400]]}", "'fixed' cannot be .* exceeds"),
        ("sweep: {curriculum.filter.drop: [10%]}", "would change none of `systems`"),
        ("sweep: [training.steps]", "takes `key: value` settings"),
        ("own_systems: {own: {training: {step: 5}}}", "line 2: own_systems.own.training.step: .*'steps'"),
        ("own_systems: {own: {model: {width: 30}}}", "own_systems.own.model.heads: 4 heads do not divide"),
        ("own_systems: {own: {training: {warmup.x: 3}}}", "own_systems.own.training.warmup.x"),
        ("sweep: {training.steps: [400, 800], training.patience: [2, 3]}", "cannot be swept together"),
        ("own_systems: {own: {drop: 20%}}", "only the schedule `filter` drops"),
    ],
)
def test_refusals_name_the_key(load, text, message):
    with pytest.raises(UserError, match=message):
        load(text)


def test_a_large_sweep_is_refused_before_its_points_are_listed(load):
    text = f"systems: [vanilla]\nseeds: [1, 2]\nsweep: {{training.steps: {[*range(100, 300)]}}}"
    with pytest.raises(UserError, match="needs 201 trainings, and `sweep_limit` allows 200"):
        load(text)
    assert len(load(text, sweep_limit=201).recipes.points("vanilla")) == 200
    keys = ["training.steps", "training.warmup", "model.layers", "model.feed_forward", "training.keep_best"]
    with pytest.raises(UserError, match="needs 10,000,000,000 trainings"):
        load(f"systems: [vanilla]\nsweep: { {key: [*range(1, 101)] for key in keys} }")


def test_only_the_ends_of_several_numbers_are_edges():
    def at_edge(key, values):
        return [value for value in values if edges({key: value}, [{key: other} for other in values])]

    assert at_edge("training.learning_rate", [0.3, 0.1, 0.2]) == [0.3, 0.1]
    assert at_edge("training.patience", [None, 2, 3, 4]) == [2, 4]
    assert at_edge("model.dropout", [0.0, 0.1]) == [0.1] and at_edge("curriculum.subsets", [2, 3]) == [3]
    assert at_edge("model.layers", [2]) == at_edge("model.pre_norm", [True, False]) == []


def test_swept_steps_switch_patience_off_for_every_system(load):
    recipes = load("training: {patience: 3}\nsweep: {training.steps: [400, 800]}").recipes
    assert [recipes.of(name, {"training.steps": 800}).training.patience for name in ("vanilla", "fixed")] == [None] * 2


def test_a_system_need_not_be_trainable_outside_the_sweep(load):
    recipes = load("own_systems: {own: {model: {heads: 3}}}\nsweep: {model.width: [96, 192]}").recipes
    assert recipes.of("own").model.width == 96


def test_setting_a_swept_key_afterwards_gets_a_warning(load, caplog):
    text = "training: {learning_rate: 0.1}\nsweep: {training.learning_rate: [1e-3, 2e-3]}"
    load(text, **{"training.steps": 600})
    assert not caplog.text
    load(text, **{"training.learning_rate": 0.05})
    assert "`sweep.training.learning_rate: null`" in caplog.text


def test_a_points_name_is_fit_for_a_folder():
    assert point_name({"training.learning_rate": 7e-3}) == "learning_rate-0.007"
    names = {point_name({"curriculum.fixed.phases": phases}) for phases in ([1, 2], [1, 3])}
    assert len(names) == 2 and all(map(str.isalnum, names))

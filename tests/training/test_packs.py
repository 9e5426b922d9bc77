import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from grow_narrator import Narrator, NarratorError
from grow_narrator.evals.scenes import scene_jpeg
from grow_narrator.training.packs.datasets import Sample, read_dataset
from grow_narrator.training.packs.features import extract
from grow_narrator.vision.pack_cards import SHIPPED_PACKS

LABELS = "Healthy\r\nCalcium deficiency\r\npotassium_deficiency\r\n"
ULTRALYTICS = {
    "author": "Ultralytics",
    "task": "classify",
    "imgsz": "[64, 64]",
    "names": "{0: 'healthy', 1: 'calcium_deficiency', 2: 'potassium_deficiency'}",
}


def classifier(path, bias, weight=((0, 0, 0),) * 3, metadata=None):
    """Logits that are linear in a picture's mean colour."""
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["m"], axes=[2, 3], keepdims=0),
        helper.make_node("Gemm", ["m", "w", "b"], ["logits"]),
        helper.make_node("Softmax" if metadata else "Identity", ["logits"], ["y"]),
    ]
    constants = [
        numpy_helper.from_array(np.array(value, np.float32), name) for name, value in (("w", weight), ("b", bias))
    ]
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)]
        for name, shape in (("x", ["n", 3, 64, 64]), ("y", None))
    ]
    graph = helper.make_graph(nodes, "colour", *ends, constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    helper.set_model_props(model, metadata or {})
    onnx.save(model, path)
    path.with_suffix(".txt").write_text(LABELS, encoding="utf-8-sig")
    return path, path.with_suffix(".txt")


def copy_classes(photos, target, folders, part):
    for label, folder in folders.items():
        (target / label).mkdir(parents=True)
        for photo in sorted((photos / folder).iterdir())[part]:
            shutil.copy(photo, target / label)
    return target


@pytest.fixture
def cannabis(photos):
    return sorted((photos / "cannabis_web").rglob("*.jpg"))[0]


def test_photo_to_family_cue_through_the_banana_pack(home, photos):
    folder = shutil.copytree(SHIPPED_PACKS / "banana", home / "packs/banana")
    card = json.loads((folder / "card.json").read_text())
    (folder / "card.json").write_text(json.dumps(card | {"trusted_by_owner": True}))
    narrator = Narrator()
    leaves = sorted((photos / "banana_nutrient/banana/potassium_deficiency").iterdir())[::10]
    leaf = next(leaf for leaf in leaves if narrator.examine(leaf).verdict.family == "margin_necrosis")
    narration = narrator.check(leaf).narration
    assert narration.mode == "guided"
    assert all(words in narration.text for words in ("browning at the leaf edges", "potassium", "lab photos"))


def test_photo_to_family_cue_through_an_imported_classifier(cli, tmp_path, cannabis):
    model, labels = classifier(tmp_path / "mine.onnx", [0, 4, 3.5])
    command = ("pack", "import", model, "--labels", labels, "--crop", "cannabis")
    assert "not shown" in cli(*command).stdout
    assert cli("check", cannabis, "--json").lines[0]["verdict"]["status"] == "unsupported_crop"
    assert "trusted by its owner" in cli(*command, "--trusted").stdout
    line = cli("check", cannabis, "--json").lines[0]
    assert (line["verdict"]["family"], len(line["verdict"]["conditions"])) == ("margin_necrosis", 3)
    assert "browning at the leaf edges" in line["narration"]["text"]


@pytest.mark.parametrize(("channels", "top"), [("rgb", "calcium_deficiency"), ("bgr", "potassium_deficiency")])
def test_an_import_keeps_its_own_preprocessing(pack_manager, tmp_path, photos, channels, top):
    red_or_blue = classifier(tmp_path / "m.onnx", [-50, 0, 0], [(0, 40, 0), (0, 0, 0), (0, 0, 40)])
    pack_manager("okra").import_onnx(*red_or_blue, channels=channels, mean=(0, 0, 0), std=(1, 1, 1))
    leaf = sorted((photos / "ibean").rglob("*.jpg"))[0]
    red, _, blue = np.asarray(Image.open(leaf)).mean(axis=(0, 1))
    assert red > blue
    scores = Narrator().examine(leaf, crop="okra").shadow.scores[0]
    assert max(scores, key=scores.get) == top


def test_an_ultralytics_export_gets_its_own_scaling_and_what_is_assumed_is_printed(cli, tmp_path, blighted_leaf):
    # Its healthy output wins on little blue, and ImageNet's normalisation takes this leaf's from 0.43 to 0.13.
    weight, flags = [(0, 0, 0), (0, 0, 0), (-100, 0, 0)], ("--crop", "tomato", "--trusted")
    model, labels = classifier(tmp_path / "yolo.onnx", [30, 9, 0], weight, ULTRALYTICS)
    printed = cli("pack", "import", model, "--labels", labels, *flags).stdout
    assert Narrator().examine(blighted_leaf, crop="tomato").verdict.conditions[:1] == ("calcium_deficiency",)
    assert "Ultralytics" in printed and "--mean 0 0 0 --std 1 1 1" in printed and "Assumed" not in printed

    model, labels = classifier(tmp_path / "bare.onnx", [30, 9, 0], weight)
    assumed = cli("pack", "import", model, "--labels", labels, *flags).stdout.partition("Assumed")[2]
    assert "--fit crop --channels rgb --mean 0.485 0.456 0.406" in assumed
    assert Narrator().examine(blighted_leaf, crop="tomato").verdict.status == "healthy"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"names": "{0: 'calcium_deficiency', 1: 'healthy', 2: 'K'}"}, "model's order"),
        ({"names": "{0: 'Hemp___K_low', 1: 'Hemp___healthy', 2: 'other'}"}, "model's order"),
        ({"task": "detect"}, "classification model"),
    ],
)
def test_an_import_that_contradicts_its_metadata_is_refused(pack_manager, tmp_path, change, message):
    files = classifier(tmp_path / "m.onnx", [0, 0, 0], metadata=ULTRALYTICS | change)
    with pytest.raises(NarratorError, match=message):
        pack_manager("cannabis").import_onnx(*files, trusted=True)


def test_doctor_finds_an_ultralytics_pack_with_imagenets_scaling(pack_manager, cli, tmp_path):
    files = classifier(tmp_path / "m.onnx", [0, 0, 0], metadata=ULTRALYTICS)
    pack_manager("okra").import_onnx(*files, trusted=True, mean=(0.485, 0.456, 0.406))
    findings = {line["check"]: line for line in cli("doctor", "--json", NARRATOR_MODE="plain").lines}
    assert findings["Imported pack okra"]["outcome"] == "fail"


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("healthy\nthrips", {}, "3 scores for 2 labels"),
        ("healthy\ntrips\naphids", {}, "'thrips'"),
        (LABELS, {"side": 32}, "failed to run"),
    ],
)
def test_a_bad_import_leaves_nothing(pack_manager, home, tmp_path, labels, options, message):
    model, labels_file = classifier(tmp_path / "m.onnx", [0, 0, 0])
    labels_file.write_text(labels)
    with pytest.raises(NarratorError, match=message):
        pack_manager("cannabis").import_onnx(model, labels_file, trusted=True, **options)
    assert not list(home.iterdir())


def test_a_falling_class_blocks_promotion_and_a_rise_keeps_the_old_pack(pack_manager, home, tmp_path, photos):
    golden = copy_classes(photos, tmp_path / "golden", {"healthy": "ibean/bean/healthy"}, slice(2))
    says_healthy, says_sick = classifier(tmp_path / "a.onnx", [9, 0, 0]), classifier(tmp_path / "b.onnx", [0, 9, 0])
    manager = pack_manager("bean")
    assert manager.import_onnx(*says_healthy).in_use
    assert not manager.import_onnx(*says_sick).in_use
    outcome = manager.test(golden)
    assert not outcome.in_use
    assert "healthy fell from 100% to 0%" in outcome.report.read_text()

    manager.import_onnx(*says_sick, trusted=True)
    manager.import_onnx(*says_healthy, trusted=False)
    assert "trusted crop in shadow" in manager.test(golden).notes[-1]
    assert len(list((home / "retired").iterdir())) == 2


def test_train_a_new_crop_then_test_it(pack_manager, home, tmp_path, photos):
    pytest.importorskip("torch")
    from grow_narrator.training.packs import trainer

    pass
    from grow_narrator.training.packs.fitting import HeadRecipe

    folders = {"Healthy": "taiwan/tomato/healthy", "late blight": "plantvillage/tomato/late_blight"}
    train = copy_classes(photos, tmp_path / "train", folders, slice(14))
    mislabelled = shutil.copy(sorted((photos / folders["late blight"]).iterdir())[50], train / "Healthy/<b>.jpg")
    copy_classes(photos, train / "Healthy", {"synthetic": folders["Healthy"]}, slice(30, 33))
    manager = pack_manager("eggplant")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(trainer, "HeadRecipe", lambda: HeadRecipe(steps=20))
        outcome = manager.train(train)
    assert outcome.figures["photos"] == 29
    assert outcome.figures["exact accuracy"] > 0.9
    assert "needs 100" in outcome.card.why_in_shadow
    assert all(any(words in note for note in outcome.notes) for words in (str(mislabelled), "One source", "Synthetic"))
    assert "<b>" not in outcome.report.read_text()
    assert sorted(path.name for path in (home / "packs/eggplant").iterdir()) == ["card.json", "head.safetensors"]

    golden = copy_classes(photos, tmp_path / "golden", folders, slice(70, 72))
    copy_classes(photos, golden / "Healthy", {"synthetic": folders["Healthy"]}, slice(40, 42))
    outcome = manager.test(golden)
    assert (outcome.figures["photos"], outcome.figures["exact accuracy"]) == (4, 1)
    assert all(words in outcome.report.read_text() for words in ("Confusion", "<svg", "purple, without white balance"))

    trained_on = Image.open(next((train / "late blight").iterdir()))
    trained_on.resize((400, 400)).save(golden / "late blight/resaved.jpg", quality=90)
    with pytest.raises(NarratorError, match=r"trained on 1 of these photos.*resaved"):
        manager.test(golden)


def test_folds_keep_groups_and_copies_together(narrator, tmp_path, photos, catalogue):
    folds = pytest.importorskip("grow_narrator.training.packs.fitting").folds
    root = copy_classes(photos, tmp_path / "set", {"healthy": "ibean/bean/healthy"}, slice(8))
    copy_classes(photos, root / "healthy", {"one leaf": "ibean/bean/rust"}, slice(3))
    original = sorted((root / "healthy").glob("*.jpg"))[0]
    Image.open(original).save(root / "healthy/copy.webp", quality=95)
    features = extract(read_dataset(root, "bean", catalogue), narrator.chain.backbone)
    twins = set(features.where(lambda one: one.path in (original, root / "healthy/copy.webp")))
    leaf = set(features.where(lambda one: one.group == "healthy/one leaf"))
    for train, test in folds(features, np.zeros(12, int), seed=0):
        assert all(together <= set(train) or together <= set(test) for together in (twins, leaf))


@pytest.mark.parametrize(
    "text",
    [
        "path,label,domain\na b/é.jpg,late_blight,lab\n",
        '\ufeff\r\nPath; Label ;Domain\r\n"a b\\é.jpg";Late Blight;LAB\r\n;;\r\n',
        'sep=;\nMine, 2026;;\n"path";"label";"domain";"crop"\na b/é.jpg;late blight.;lab;Tomato\nb.jpg;x;lab;potato',
        "path\tlabel\tgroup\tdomain\ra b/é.jpg\tlate_blight\t\tlab\r",
    ],
)
def test_a_manifest_as_people_save_it(tmp_path, catalogue, text):
    (tmp_path / "m.csv").write_text(text)
    (sample,) = read_dataset(tmp_path / "m.csv", "tomato", catalogue)
    assert (sample.path, sample.label, sample.is_field) == (tmp_path / "a b/é.jpg", "late_blight", False)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("path,label,crop\na.jpg,healthy,tomato\nb.jpg,healthy,tomatoe", "'tomatoe'"),
        ("path,label,crop\na.jpg,healthy,potato", "only of potato"),
        ('path,label,group\na.jpg,healthy,"one\nb.jpg,healthy,two', "line 3.*quotes"),
        ("Title\npath,label\nleaf, top.jpg,healthy", "line 3: it has more cells"),
        ("path,label,Label\na.jpg,healthy,thrips", "label is there twice"),
        ("path,label\na\0.jpg,healthy", "line 2.*control character"),
        ("file,class\na.jpg,healthy", "columns path and label"),
        ("path,label\n" + "a.jpg,healthy\n" * 20_001, "limit is 20,000"),
    ],
    ids=range(8),
)
def test_a_manifest_never_loses_rows_silently(tmp_path, catalogue, rows, cause):
    (tmp_path / "m.csv").write_text(rows)
    with pytest.raises(NarratorError, match=cause):
        read_dataset(tmp_path / "m.csv", "tomato", catalogue)


def test_a_damaged_or_unwritable_feature_cache_is_only_a_miss(narrator, tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(scene_jpeg())
    samples, model = [Sample(tmp_path / "a.jpg", "healthy")], narrator.chain.backbone
    monkeypatch.setenv("NARRATOR_CACHE_DIR", str(tmp_path / "cache"))
    sound = extract(samples, model).tokens
    (cached,) = (tmp_path / "cache").rglob("*.npy")
    cached.write_bytes(cached.read_bytes()[:1000])
    assert (extract(samples, model).tokens == sound).all()
    monkeypatch.setenv("NARRATOR_CACHE_DIR", str(tmp_path / "a.jpg"))
    assert (extract(samples, model).tokens == sound).all()


def test_a_pack_extends_the_checkers_vocabulary(home):
    folder = shutil.copytree(SHIPPED_PACKS / "cannabis", home / "packs/cannabis")
    (folder / "catalogue.toml").write_text('[conditions.botrytis]\naliases = ["cola crumble"]')
    assert Narrator().verify({"status": "healthy"}, "No cola crumble here.").foreign == ("botrytis",)


def test_the_shipped_packs(cli):
    packs = {line["crop"]: line for line in cli("pack", "list", "--json").lines}
    assert {crop for crop, pack in packs.items() if pack["shown"]} == {"tomato", "chilli"}
    assert (packs["cannabis"]["kind"], len(packs["cannabis"]["classes"])) == ("none", 17)
    assert all("CC BY" in source["licence"] for pack in packs.values() for source in pack["sources"].values())

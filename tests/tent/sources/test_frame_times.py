import os
from datetime import datetime

import pytest
from PIL import Image

from grow_narrator.evals.scenes import tent_scene
from grow_narrator.tent.sources.frame_times import FrameTimes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("20260302T134501.jpg", "2026-03-02 13:45:01"),
        ("IMG_20260302_134501123.jpg", "2026-03-02 13:45:01"),
        ("cam2-2026-03-02_13-45-01.JPG", "2026-03-02 13:45:01"),
        ("Tent 2026-03-02 at 13.45.01.png", "2026-03-02 13:45:01"),
        ("01-20260302134501-07.jpg", "2026-03-02 13:45:01"),
        ("2026-03-02/13-45-01.jpg", "2026-03-02 13:45:01"),
        ("2026/03/02/1345.jpg", "2026-03-02 13:45:00"),
        ("2026-03-02.jpg", "2026-03-02 12:00:00"),
        ("1772459101.jpg", str(datetime.fromtimestamp(1772459101))),
        ("20260314/21/213352.jpg", "2026-03-14 21:33:52"),
        ("20260314/21/3352.jpg", "2026-03-14 21:33:52"),
        ("2026/03/14/14/1430.jpg", "2026-03-14 14:30:00"),
        ("2026/03/14/1430.jpg", "2026-03-14 14:30:00"),
        ("2026/03/15/0001.jpg", "2026-03-15 12:00:00"),
        ("2026/07/01/0001.jpg", "2026-07-01 08:00:00"),
        ("Tent 2026-03-02 at 09.33.52 PM.png", "2026-03-02 21:33:52"),
        ("Tent 2026-03-02 at 9.33.52\u202fPM.png", "2026-03-02 21:33:52"),
        ("2026-03-02/12.05.00 am.jpg", "2026-03-02 00:05:00"),
        ("2026-03-02_12-05-00_PM.jpg", "2026-03-02 12:05:00"),
        ("2026-03-02_09-05-00_PMtent.jpg", "2026-03-02 09:05:00"),
        ("2026-05-03/001/jpg/14/30/15[R][0@0][0].jpg", "2026-05-03 14:30:15"),
        ("2026-05-03/pic_001/14.30.15[M][0@0][0].jpg", "2026-05-03 14:30:15"),
        ("2026-03-02T13:45:01Z.jpg", "2026-03-02 13:45:01+00:00"),
        ("2026-03-02T13:45:01.250+02:00.jpg", "2026-03-02 13:45:01+02:00"),
        ("20260302T134501-0500.jpg", "2026-03-02 13:45:01-05:00"),
        ("20260302T134501-0017.jpg", "2026-03-02 13:45:01"),
        ("20260302_134501_Zelt.jpg", "2026-03-02 13:45:01"),
        ("Timelapse-1-Tent-2026-03-01_06-00-00-img-00240.jpg", "2026-07-01 08:00:00"),
        ("2026-3-14_21-33-52.jpg", "2026-03-14 21:33:52"),
        ("2026-03-14_1920x1080.jpg", "2026-03-14 12:00:00"),
        ("2026-03-14_0001.jpg", "2026-03-14 12:00:00"),
        ("2026-03-14_1345.jpg", "2026-03-14 13:45:00"),
        ("DSC_0042.jpg", "2026-07-01 08:00:00"),
        ("20269999_999999.jpg", "2026-07-01 08:00:00"),
    ],
)
def test_time_from_the_name_or_else_the_file(tmp_path, name, expected):
    path = tmp_path / "grow 2025-12-01" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(b"")
    os.utime(path, (datetime(2026, 7, 1, 8).timestamp(),) * 2)
    assert str(FrameTimes(tmp_path / "grow 2025-12-01").of(path)) == expected


def test_exif_outranks_the_name(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769).update({0x9003: "2025:05:06 07:08:09", 0x9011: "+02:00"})
    tent_scene().save(path := tmp_path / "20260302T134501.jpg", exif=exif)
    assert FrameTimes(tmp_path).of(path).isoformat() == "2025-05-06T07:08:09+02:00"


@pytest.mark.parametrize(
    ("names", "last"),
    [
        ([f"20260701/{number:04}" for number in range(1, 46)], "08:00"),
        ([f"20260701/{number:04}" for number in range(950, 1031)], "08:00"),
        ([f"20260701/{hour:02}{minute:02}" for hour in range(3) for minute in range(60)], "02:59"),
        ([f"20260701/00{minute}1" for minute in range(6)], "00:51"),
        ([f"20260701/21/{minute}52" for minute in (11, 21)], "21:21"),
        ([f"grow_20260630_060000_{number:05}" for number in (1, 2, 3)], "08:00"),
        ([f"20260701_06{minute}00_{minute:05}" for minute in (10, 20, 30)], "06:30"),
        ([f"SN1500000123_img{number}" for number in (4, 5, 6)], "08:00"),
    ],
)
def test_the_names_beside_it_tell_a_counter_from_a_time(tmp_path, names, last):
    for name in names:
        (path := tmp_path / f"{name}.jpg").parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    os.utime(path, (datetime(2026, 7, 1, 8).timestamp(),) * 2)
    assert f"{FrameTimes(tmp_path).of(path):%F %H:%M}" == f"2026-07-01 {last}"

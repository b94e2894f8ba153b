"""Files, the API and sessions."""

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diagnose.models import Session
from diagnose.sessions import finish, start_session
from engine import InputError
from surveillance.analysis.model import Lens
from surveillance.analysis.single import examine
from surveillance.intake.dates import read_date
from surveillance.models import Day, Record, Source
from surveillance.retention import delete_records
from surveillance.schedule import tick
from surveillance.sources import renew_key, revoke_key
from surveillance.watches import change_watch, watch_of
from tests.interview.writes import record_answer


def scored(base):
    """Each record's answers as the engine gets them."""
    watch = watch_of(base)
    rows = examine(watch, Lens(watch), list(Record.objects.order_by("reference")))
    return [{finding: "|".join(values) for finding, values in row.answers.items()} for row in rows]


def per_day():
    return {str(day.date): day.records for day in Day.objects.all()}


@pytest.mark.parametrize(
    "text",
    [
        "id,date,findings\n1,2024-01-05,fever; Swollen_Arm\n",
        'id,date,findings\n1,2024-01-05,"fever, swollen arm"\n',
        "id,date,findings\n1,2024-01-05,fever=yes;no pain;swollen arm: 1\n",
        "ID;Date;Fever;pain;swollen-arm\n1;5.1.2024;TRUE;0;x\n",
        "id,date,fever,swollen arm\n1,5 January 2024,1,present\n",
        'id,date,complaint\n1,2024-01-05T23:10:00Z,"Fever and a swollen arm, no pain"\n',
    ],
)
def test_every_layout_gives_the_same_record(ward, send, text):
    send(ward, text)
    assert scored(ward) == [{"fever": "yes", "pain": "no", "swollen arm": "yes"}]
    assert per_day() == {"2024-01-05": 1}


def test_a_source_keeps_its_mapping(ward, send):
    header = "Nr,Tag,Befund,Text,Ort\n"
    columns = {"nr": "id", "tag": "date", "befund": "findings", "text": "complaint"}
    mapping = {"columns": columns, "synonyms": {"Fieber": "fever", "tut weh": "pain"}, "date_order": "mdy"}
    send(ward, header + "1,01/02/2024,fieber,,Ulm\n", ["ort"], unlisted="unknown", **mapping)
    send(ward, header + "2,01/03/2024,,Tut weh,Bonn\n", source=" NORTH ")
    assert scored(ward) == [{"fever": "yes"}, {"pain": "yes"}]
    assert per_day() == {"2024-01-02": 1, "2024-01-03": 1}
    assert Record.objects.get(reference="2").attributes == '{"ort":"Bonn"}'


def test_an_unlisted_finding_never_contradicts_a_follow_up(base, send):
    send(base, "id,date,findings,soft\n1,2024-01-05,colour=green,?\n2,2024-01-05,,\n3,2024-01-05,colour=green|white,\n")
    assert scored(base) == [
        {"colour": "green"},
        {"soft": "no", "spores": "no"},
        {"soft": "no", "colour": "green|white"},
    ]


def test_sending_again_counts_nothing_twice_and_a_correction_replaces(ward, send):
    text = "id,date,findings\n1,2024-01-05,fever\n2,2024-01-06,pain\n"
    assert send(ward, text).added == 2
    assert send(ward, text).unchanged == 2
    receipt = send(ward, "id,date,findings\n2,2024-01-05,fever\n3,2024-01-01,pain\n")
    assert (receipt.added, receipt.replaced) == (1, 1)
    assert per_day() == {"2024-01-01": 1, "2024-01-05": 2}
    assert send(ward, text, source="South").added == 2


def test_a_whole_number_is_one_id_with_or_without_its_decimal_point(ward, send):
    def rows(*ids):
        return "id,date,findings\n" + "".join(f"{each},2024-01-05,fever\n" for each in ids)

    assert send(ward, rows("12", "13.0", "14", "14.0", "12.1", "012")).added == 5
    assert send(ward, rows("12.0", "13")).unchanged == 2
    assert delete_records(ids=["13"]) == 1


def test_rejected_rows_are_listed_and_other_columns_dropped(ward, send):
    rows = [",2024-01-05,fever", "2,2024-02-30,fever", "3,2999-01-01,fever", "4,,fever", "5,2024-01-05,fever;hiccups"]
    receipt = send(ward, "id,date,findings,name,town\n" + "".join(f"{row},Smith,Ulm\n" for row in rows), ["town"])
    reasons = [
        "Row 2: The id is missing",
        "Row 3: “2024-02-30” is not",
        "Row 4: 2999-01-01 is in the f",
        "Row 5: The date",
    ]
    assert [line[: len(reason)] for line, reason in zip(receipt.rejections, reasons, strict=True)] == reasons
    assert (receipt.added, receipt.dropped_columns) == (1, ["name"])
    assert "“hiccups” is not a known finding" in receipt.remarks[0][0]
    assert "Smith" not in str([*Record.objects.values(), receipt])


@pytest.mark.parametrize(
    ("text", "attributes", "problem"),
    [
        ("date,findings\n2024-01-05,fever\n", [], "no column “id”"),
        ("id,date,notes\n1,2024-01-05,x\n", [], "no column “findings”"),
        ("id,date,findings,town\n1,2024-01-05,fever,Ulm\n", ["twon"], "no column “twon”"),
        ("id,date,findings\n1,2024-01-05,fever\n2,01/02/2024,fever\n", [], "day or the month first"),
        ("id,date,findings\n1,13/02/2024,fever\n2,02/13/2024,fever\n", [], "one order"),
        ("id,date,fever,FEVER\n1,2024-01-05,1,0\n", [], "both stand for"),
    ],
)
def test_a_file_that_cannot_be_used_saves_nothing(ward, send, text, attributes, problem):
    with pytest.raises(InputError, match=problem):
        send(ward, text, attributes)
    assert not Source.objects.exists()


def test_one_telling_date_sets_the_order_for_good(ward, send):
    send(ward, "id,date,findings\n1,01/02/2024,fever\n2,01/13/2024,fever\n")
    send(ward, "id,date,findings\n3,01/03/2024,fever\n")
    assert set(per_day()) == {"2024-01-02", "2024-01-03", "2024-01-13"}


@given(st.dates(date(1970, 1, 1), date(2060, 1, 1)))
def test_dates_are_read_as_they_were_written(day):
    forms = {"%Y-%m-%d": "", "%Y%m%d": "", "%Y/%m/%d 9:30": "mdy", "%d.%m.%Y": "", "%d/%m/%y": "dmy", "%m-%d-%Y": "mdy"}
    forms |= {"%y/%m/%d": "ymd", "%b %d, %Y": "", "%A, %d %B %Y": "", "%d-%b-%Y": "", "%Y-%b-%d": "", "%G-W%V-%u": ""}
    assert {read_date(day.strftime(form), order) for form, order in forms.items()} == {day}


@given(st.text(max_size=30) | st.text("0123456789/.:T -may", max_size=20))
def test_any_text_is_a_date_or_a_message(text):
    try:
        assert read_date(text).year >= 1950
    except InputError as error:
        assert error.problems


@pytest.mark.parametrize("text", ["March 2024", "Monday", "2024", "0024-01-05"])
def test_part_of_a_date_is_refused(text):
    with pytest.raises(InputError):
        read_date(text)


def post(client, path, body, key):
    return client.post(
        f"/api/v1/kb/{path}", json.dumps(body), "application/json", headers={"Authorization": f"Bearer {key}"}
    )


def test_the_api_takes_a_batch_or_one_record(client, ward, send):
    send(ward, "id,date,findings,town\n0,2024-01-05,,Ulm\n", ["town"])
    key = renew_key(ward.sources.get())
    records = [
        {"id": 1, "date": "2024-01-05", "findings": ["fever", "pain"], "town": "Bonn", "name": "Smith"},
        {"id": 2, "date": "2024-01-05", "fever": True, "pain": None},
        {"id": 3, "fever": True},
    ]
    receipt = post(client, "ward/records", {"records": records}, key).json()
    assert (receipt["added"], receipt["dropped_columns"]) == (2, ["name"])
    assert receipt["rejections"][0].startswith("Record 3: There is no column “date”")

    one = {"id": "4", "date": "2024-01-06", "findings": {"fever": True, "swollen arm": "yes", "pain": 1}}
    reply = post(client, "ward/record", one, key).json()
    assert reply["explanations"][0]["causes"] == ["Flu", "Broken arm"]
    assert post(client, "ward/record", one, key).json()["unchanged"] == 1
    assert post(client, "ward/record", one | {"date": "soon"}, key).status_code == 422
    assert post(client, "ward/records", {"records": [{}] * 5001}, key).status_code == 422
    tick()
    assert per_day() == {"2024-01-05": 3, "2024-01-06": 1}


def test_a_key_works_only_for_its_own_base_and_until_revoked(client, ward, base, send):
    send(ward, "id,date,findings\n0,2024-01-05,\n")
    source = ward.sources.get()
    assert post(client, "ward/records", {"records": []}, "").status_code == 401
    old, key = renew_key(source), renew_key(source)
    replies = [
        post(client, f"{slug}/records", {"records": []}, each)
        for slug, each in (("ward", key), ("ward", old), ("moulds", key))
    ]
    assert [reply.status_code for reply in replies] == [200, 401, 401]
    revoke_key(source)
    assert post(client, "ward/records", {"records": []}, key).status_code == 401


def test_finished_sessions_count_once_for_each_case(ward):
    def session(finding, done=True, **options):
        started = start_session(ward.current, **options)
        record_answer(started, finding, ["yes"])
        if done:
            finish(started)
        return started

    first = session("fever")
    second = session("pain", case=first.case)
    session("fever", done=False)
    for purpose in (Session.Purpose.STUDY, Session.Purpose.PREVIEW, Session.Purpose.TEST):
        session("fever", purpose=purpose)
    tick()
    assert not Record.objects.exists()

    change_watch(ward, use_sessions=True)
    tick()
    assert scored(ward) == [{"pain": "yes"}]
    record_answer(second, "fever", ["no"])
    tick()
    assert scored(ward) == [{"fever": "no", "pain": "yes"}]
    first.case.delete()
    tick()
    assert (scored(ward), per_day()) == ([], {})

    session("fever")
    tick()
    change_watch(ward, use_sessions=False)
    tick()
    assert not Source.objects.exists()


def test_an_id_on_several_rows_of_a_file_is_pointed_out(ward, send):
    text = "id,date,findings\n7,2024-01-01,fever\n8,2024-01-01,fever\n"
    assert send(ward, text).notices == send(ward, text).notices == []
    [notice] = send(ward, text + "7,2024-01-02,cough\n").notices
    assert "such as “7”." in notice


def test_a_row_with_a_stray_comma_is_rejected_and_the_rest_load(ward, send):
    receipt = send(ward, "id,date,complaint\nA1,Jan 5 2024,fever, pain, swollen arm\nA2,Jan 5 2024,pain\n")
    assert (receipt.added, receipt.rejected) == (1, 1)
    assert receipt.rejections[0].startswith("Row 2: It has more cells")


def test_the_dates_of_a_batch_are_one_column(client, ward, send):
    send(ward, "id,date,findings\n0,2024-01-05,\n")
    key = renew_key(ward.sources.get())

    def rejections(*days):
        records = [{"id": day, "date": day, "findings": "fever"} for day in days]
        return post(client, "ward/records", {"records": records}, key).json()["rejections"]

    assert rejections("01/02/2024", "01/13/2024") == []
    assert str(Record.objects.get(reference="01/02/2024").date) == "2024-01-02"
    assert ["No one format" in line for line in rejections("13/03/2024", "03/14/2024", "2024-03-15")] == [True, True]
    assert "day or the month first" in rejections("03/04/2024")[0]

"""A small base with both hierarchies, in the three shapes that sheets can give it. Its numbers are made up."""

import csv

from knowledge.files.sheets.reading import document_from_rows

GRID = """diagnosis,hives,spots,itch,fever,cough,colour
Measles,1%,90%,10%,90%,wet,red
Rubella,2%,85%,15%,80%,"none, dry",pink
Allergy,80%,5%,90%,2%,none,red
Flu,1%,1%,1%,90%,dry,red"""
FINDINGS = """finding,is a,ask if,values,label
skin trouble,,,,
rash,Skin trouble,,,Any rash
hives,any rash,,,
spots,rash,,,
itch,skin trouble,,,
unwell,,,,
fever,unwell,,,
cough,unwell,,"none, dry, wet",
colour,,spots,,"""
VALUES = "finding,value,normal\ncough,none,yes"
DIAGNOSES = """diagnosis,is a,label,advice
Measles,viral rash,,
Rubella,Viral rash,,
Flu,infection,,
Viral rash,Infection,a viral rash,Stay at home."""


def sheets(shape="grid", **changed):
    texts = {"grid": GRID, "findings": FINDINGS, "values": VALUES, "diagnoses": DIAGNOSES} | changed
    rows = {name: list(csv.reader(text.splitlines())) for name, text in texts.items()}
    if shape != "grid":
        header, *grid = rows.pop("grid")
        pairs = [[row[0], name, cell] for row in grid for name, cell in zip(header[1:5], row[1:], strict=False)]
        rows["links"] = [["diagnosis", "finding", "frequency"], *(pair for pair in pairs if pair[2] != "1%")]
        rows["findings"] = rows["findings"][:-2]
        del rows["values"]
    return rows


def skin(shape="grid", **changed):
    return document_from_rows(sheets(shape, **changed), several=shape == "several")

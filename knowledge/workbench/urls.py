"""The expert's workbench, in the admin."""

from django.urls import include, path

from knowledge.workbench.views import (
    categories,
    files,
    grid,
    languages,
    network,
    overview,
    pictures,
    publishing,
    questionnaire,
    references,
    settings,
    sharing,
    start,
    utilities,
    variables,
    working,
)

app_name = "workbench"

# Keys are free text, so they travel in the query and not in the path.
of_a_base = [
    path("", overview.overview, name="overview"),
    path("about/", settings.about, name="about"),
    path("diagnoses/", variables.diagnoses, name="diagnoses"),
    path("findings/", variables.findings, name="findings"),
    path("variable/", variables.variable, name="variable"),
    path("category/", categories.category, name="category"),
    path("split/", variables.split, name="split"),
    path("confirm/", working.confirm, name="confirm"),
    path("grid/", grid.grid, name="grid"),
    path("scale/", settings.scale, name="scale"),
    path("questionnaire/", questionnaire.questionnaire, name="questionnaire"),
    path("network/", network.network, name="network"),
    path("pictures/", pictures.pictures, name="pictures"),
    path("pictures/<slug:digest>/", pictures.picture, name="picture"),
    path("utilities/", utilities.utilities, name="utilities"),
    path("languages/", languages.languages, name="languages"),
    path("publish/", publishing.publish, name="publish"),
    path("try/", publishing.try_draft, name="try"),
    path("references/", references.references, name="references"),
    path("history/", publishing.history, name="history"),
    path("sharing/", sharing.sharing, name="sharing"),
    path("qr.png", sharing.qr_code, name="qr"),
    path("merge/", start.merge, name="merge"),
    path("files/", files.files, name="files"),
    path("import/", files.replace, name="replace"),
    path("export/", files.download, name="download"),
]

urlpatterns = [
    path("new/", start.new, name="new"),
    path("import/", files.import_new, name="import"),
    path("template.xlsx", files.template, name="template"),
    path("kb/<slug:slug>/", include(of_a_base)),
]

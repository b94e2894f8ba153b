from django.urls import path

from asking import inbox, visitor

app_name = "asking"
urlpatterns = [
    path("s/<slug:token>/ask/", visitor.ask, name="ask"),
    path("s/<slug:token>/ask/address/", visitor.address, name="address"),
    path("s/<slug:token>/ask/photos/<slug:photo>.webp", visitor.photo, name="her_photo"),
    path("s/<slug:token>/ask/photos/delete/", visitor.delete_photos, name="delete_photos"),
    path("s/<slug:token>/ask/withdraw/", visitor.withdraw, name="withdraw"),
    path("mail/<slug:token>/", visitor.mail, name="mail"),
    path("inbox/", inbox.inbox, name="inbox"),
    path("inbox/<int:number>/", inbox.answer, name="answer"),
    path("inbox/<int:number>/settle/", inbox.settle, name="settle"),
    path("inbox/<int:number>/delete/", inbox.delete, name="delete"),
    path("inbox/<int:number>/photos/<slug:photo>.webp", inbox.photo, name="photo"),
    path("admin/kb/<slug:slug>/asking/", inbox.desk, name="desk"),
]

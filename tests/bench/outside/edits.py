"""Real fixes and refactors, by where to find each: two consecutive releases, a file, and its lines in our version.

The lists were fixed before `reticle diff` was written. Every third fix was set aside until it was finished.
Those of the other apps were fixed later, before it had run on any of them.
"""

import sys
import tempfile
import zipfile
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

from tests.bench.outside.install import installed, run

PACKAGES = {"helpdesk": "django-helpdesk", "wiki": "wiki", "oscar": "django-oscar", "todo": "django-todo"}
PACKAGES |= {"ihatemoney": "ihatemoney", "machina": "django-machina", "django_ledger": "django-ledger"}


def _release(app, version):
    def fetch(folder):
        with tempfile.TemporaryDirectory() as scratch:
            download = ("download", "-q", "--no-deps", "--only-binary=:all:", "--ignore-requires-python", "-d", scratch)
            run(folder, sys.executable, "-m", "pip", *download, f"{PACKAGES[app]}=={version}")
            with zipfile.ZipFile(next(Path(scratch).iterdir())) as wheel:
                wheel.extractall(folder, [name for name in wheel.namelist() if name.endswith((".py", ".html"))])

    return installed(f"release-{app}-{version}", fetch)


class ReleasedEdit(NamedTuple):
    name: str
    app: str
    versions: str
    """The release before it, and the one that has it."""
    file: str
    lines: tuple[int, ...]
    """Where each of its hunks begins in the version that the project runs, with one line of context."""
    symptom: str = ""
    """Of a fix: a pattern for the difference that shows its bug."""

    @property
    def path(self):
        return f"{self.app}/{self.file}"

    def undone(self, root):
        """The project's file, without this one edit."""
        old, new = ((_release(self.app, each) / self.path).read_text().splitlines() for each in self.versions.split())
        rows, found = (root / self.path).read_text().splitlines(), {}
        for group in SequenceMatcher(None, old, new).get_grouped_opcodes(1):
            was, now = old[group[0][1] : group[-1][2]], new[group[0][3] : group[-1][4]]
            found |= {line: (was, now) for line in self.lines if rows[line - 1 : line - 1 + len(now)] == now}
        assert found.keys() == set(self.lines), self
        for line, (was, now) in sorted(found.items(), reverse=True):
            rows[line - 1 : line - 1 + len(now)] = was
        return "\n".join(rows) + "\n"


_ATTACHMENTS = "plugins/attachments/templates/wiki/plugins/attachments"
# fmt: off
FIXES = [ReleasedEdit(*each) for each in [
    ("an edited title is cut at 100", "helpdesk", "1.5.0 1.5.1", "forms.py", (140,), r"maxlength|100 characters"),
    ("a comment clears the due date", "helpdesk", "1.6.1 1.6.2", "update_ticket.py", (381,), r"due_date|Due on"),
    ("a new title is cut at 100", "helpdesk", "1.5.0 1.5.1", "forms.py", (316,), r"maxlength|100 characters"),
    ("unassigning logs no owner", "helpdesk", "1.7.0 1.8.0", "update_ticket.py", (362,), r"Unassigned"),
    ("the wrong tickets can be resolved", "helpdesk", "2.3.0 2.3.1", "forms.py", (763,), r"question in|works in"),
    ("a ticket cannot be unassigned", "helpdesk", "1.7.0 1.8.0", "views/staff.py", (842,), r"assigned_to|Owner"),
    ("closing mails the wrong text", "helpdesk", "2.3.0 2.3.1", "update_ticket.py", (206, 210), r"mail.*(Closed|Resolved)"),
    ("a bad sort crashes the dashboard", "helpdesk", "2.3.1 2.3.2", "views/staff.py", (213,), r"FieldError"),
    ("sorting by follow-up crashes", "helpdesk", "2.3.2 2.3.3", "query.py", (222,), r"FieldError"),
    ("sorting by id is ignored", "helpdesk", "2.3.2 2.3.3", "views/staff.py", (1275,), r"sort|query|moved"),
    ("the edit form lists every ticket", "helpdesk", "2.4.0 2.4.1", "forms.py", (147,), r"[Mm]erged"),
    ("another ticket's follow-up opens", "helpdesk", "2.4.0 2.4.1", "views/staff.py", (382,), r"404"),
    ("the API drops a follow-up's user", "helpdesk", "1.1.0 1.2.0", "views/api.py", (162,), r"user"),
    ("the language page has a wrong title", "helpdesk", "2.5.1 2.6.0", "templates/helpdesk/public_change_language.html", (1,), r"View a Ticket"),
    ("an upload's error stays hidden", "wiki", "0.9 0.10", f"{_ATTACHMENTS}/index.html", (77,), r"not allowed|illegal|required|Upload"),
    ("a description is markup in the history", "wiki", "0.12.0 0.12.1", f"{_ATTACHMENTS}/history.html", (27,), r"<\w+>"),
    ("a relative wiki link crashes", "wiki", "0.11 0.11.1", "plugins/links/mdx/djangowikilinks.py", (85,), r"AttributeError"),
    ("a description is markup in a search", "wiki", "0.12.1 0.12.2", f"{_ATTACHMENTS}/search.html", (36,), r"<\w+>"),
    ("a new list is not opened", "todo", "2.5.2 2.5.3", "views/add_list.py", (30,), r"leads to /"),
    ("merging tasks crashes", "todo", "2.5.4 2.5.5", "models.py", (31,), r"TypeError"),
    ("an edit drops the assignees", "todo", "2.5.3 2.5.4", "views/task_detail.py", (100,), r"assigned_to"),
    ("a comment is markup", "todo", "2.6.2 2.7.0", "templates/todo/task_detail.html", (200,), r"<\w+>|&amp;"),
    ("an outside ticket keeps its markup", "todo", "2.6.2 2.7.0", "forms.py", (100,), r"<\w+>|&amp;"),
    ("deleting a category says nothing", "oscar", "3.2.4 3.2.5", "apps/dashboard/catalogue/views.py", (750,), r"deleted"),
    ("an empty order of products crashes", "oscar", "3.2.6 4.0", "apps/dashboard/ranges/views.py", (328,), r"TypeError"),
    ("a search with no match hides the table", "oscar", "4.0 4.1", "templates/oscar/dashboard/catalogue/product_list.html", (66,), r"No products found"),
    ("a superuser is thanked for any order", "oscar", "4.0 4.1", "apps/checkout/views.py", (736,), r"thank-you"),
    ("part of an address finds no user", "oscar", "4.1 4.2", "apps/dashboard/users/views.py", (86,), r"@example.test"),
    ("sorting voucher sets crashes", "oscar", "4.2 4.2.1", "apps/dashboard/vouchers/views.py", (314,), r"FieldError"),
    ("no product in a range is discountable", "oscar", "3.2.2 3.2.3", "templates/oscar/dashboard/ranges/range_product_list.html", (134,), r"Yes|get_is_discountable"),
]]
SET_ASIDE = FIXES[2::3]

OF_OTHER_APPS = [ReleasedEdit(*each) for each in [
    ("a wrong code counts no attempts", "ihatemoney", "7.1.0 7.1.1", "web.py", (299,), r"attempts left"),
    ("a bill's form crashes with no payer", "ihatemoney", "7.0.1 7.1.0", "forms.py", (364,), r"ValueError"),
    ("a bill names the wrong people", "ihatemoney", "7.0.1 7.1.0", "templates/list_bills.html", (183,), r"Everyone"),
    ("an avatar crashes", "machina", "1.3.0 1.3.1", "models/fields.py", (265,), r"AttributeError"),
    ("a poll that was not checked is saved", "machina", "1.1.4 1.1.5", "apps/forum_conversation/views.py", (494,), r"poll|Error"),
    ("a guest's topic has no author in the feed", "machina", "1.0.2 1.1", "templates/machina/forum_feeds/topics_description.html", (5,), r"Posted by|Error"),
    ("a closing date is typed as text", "django_ledger", "0.7.5 0.7.7", "forms/closing_entry.py", (40,), r"date"),
    ("an entity was closed on None", "django_ledger", "0.7.11 0.8.0", "templates/django_ledger/entity/includes/card_entity.html", (27,), r"Last Closing Date"),
    ("the dashboard opens on one month", "django_ledger", "0.8.2.3 0.8.3", "views/entity.py", (174,), r"leads to|month"),
    ("a customer's code cannot be typed", "django_ledger", "0.7.9 0.7.10", "forms/customer.py", (25, 45), r"(?i)customer.code"),
]]

REFACTORS = [ReleasedEdit(*each) for each in [
    ("f-string in the mail's context", "helpdesk", "2.3.0 2.3.1", "lib.py", (51,)),
    ("f-string for custom fields", "helpdesk", "2.3.0 2.3.1", "views/abstract_views.py", (23,)),
    ("format in a user's feed", "helpdesk", "2.3.0 2.3.1", "views/feeds.py", (74, 80)),
    ("format in a redirect", "helpdesk", "2.3.0 2.3.1", "views/public.py", (126,)),
    ("plain super in save", "helpdesk", "2.3.0 2.3.1", "forms.py", (221,)),
    ("plain super and keys", "helpdesk", "2.3.0 2.3.1", "forms.py", (589,)),
    ("a list literal", "helpdesk", "2.3.0 2.3.1", "update_ticket.py", (98,)),
    ("f-strings in a status", "helpdesk", "2.3.0 2.3.1", "update_ticket.py", (167,)),
    ("pop for del", "helpdesk", "2.3.3 2.4.0", "views/kb.py", (60,)),
    ("is not for not is", "helpdesk", "1.0.0 1.1.0", "views/staff.py", (1312,)),
    ("translate for trans", "helpdesk", "2.4.2 2.5.0", "templates/helpdesk/rss_list.html", (3, 7, 36, 44)),
    ("f-string in a 404", "wiki", "0.10.1 0.11", "decorators.py", (115,)),
    ("f-string in a snippet", "wiki", "0.10.1 0.11", "templatetags/wiki_tags.py", (130,)),
    ("a list literal in a cache", "wiki", "0.7.10 0.8", "models/article.py", (265,)),
    ("select_related in the history", "wiki", "0.9 0.10", "views/article.py", (621,)),
    ("a dict literal", "wiki", "0.7.10 0.8", "plugins/macros/mdx/macro.py", (85,)),
    ("not in for not", "wiki", "0.10.1 0.11", "plugins/attachments/models.py", (78,)),
    ("a hook for a line's attributes", "oscar", "4.1 4.2", "apps/customer/views.py", (523, 561)),
    ("a block's name", "oscar", "3.2.6 4.0", "templates/oscar/dashboard/vouchers/voucher_list.html", (31, 74)),
    ("blocks in a message", "oscar", "3.2.6 4.0", "templates/oscar/basket/messages/addition.html", (2, 14)),
]]
# fmt: on

"""Roles, by https://www.w3.org/TR/html-aam-1.0/ and https://www.w3.org/TR/wai-aria-1.2/."""

from reticle_probe.dom import Node
from reticle_probe.protocol import Flag
from reticle_probe.text import is_list_box


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


INTERACTIVE = _words("""button link textbox searchbox checkbox radio combobox listbox slider spinbutton switch
    tab menuitem menuitemcheckbox menuitemradio option treeitem""")
NAMED_BY_CONTENT = _words("""button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox
    menuitemradio option radio row rowheader switch tab tooltip treeitem""")
LIVE = _words("alert status log alertdialog")
KNOWN = (
    INTERACTIVE
    | NAMED_BY_CONTENT
    | LIVE
    | _words("""application article banner blockquote caption code
    complementary contentinfo definition deletion dialog document emphasis feed figure form generic grid group img
    insertion list listitem main mark marquee math menu menubar meter navigation none note paragraph progressbar
    radiogroup region rowgroup scrollbar search separator strong subscript superscript table tablist tabpanel term
    time timer toolbar tree treegrid""")
)
SYNONYMS = {"image": "img", "presentation": "none", "directory": "list"}

_TAGS_OF = {
    "article": "article", "blockquote": "blockquote", "button": "button summary", "caption": "caption",
    "code": "code", "definition": "dd", "deletion": "del s", "dialog": "dialog", "emphasis": "em",
    "figure": "figure", "form": "form", "group": "fieldset details optgroup address hgroup",
    "heading": "h1 h2 h3 h4 h5 h6", "insertion": "ins", "list": "ul ol menu", "listbox": "datalist",
    "listitem": "li", "main": "main", "mark": "mark", "math": "math", "meter": "meter", "navigation": "nav",
    "option": "option", "paragraph": "p", "progressbar": "progress", "row": "tr", "rowgroup": "thead tbody tfoot",
    "search": "search", "separator": "hr", "status": "output", "strong": "strong", "subscript": "sub",
    "superscript": "sup", "table": "table", "term": "dt dfn", "textbox": "textarea", "time": "time",
    "complementary": "aside", "img": "svg",
}  # fmt: skip
_ROLE_OF_TAG = {tag: role for role, tags in _TAGS_OF.items() for tag in tags.split()}
_ROLE_OF_INPUT = {
    "button": "button", "submit": "button", "reset": "button", "image": "button", "file": "button",
    "checkbox": "checkbox", "radio": "radio", "range": "slider", "number": "spinbutton", "search": "searchbox",
    "hidden": "none",
}  # fmt: skip
# Where a role depends on more than the tag.
_ALSO_SELECTED_BY = {
    "button": "input", "checkbox": "input", "radio": "input", "slider": "input", "spinbutton": "input",
    "searchbox": "input", "textbox": "input,[contenteditable],body", "combobox": "input,select", "listbox": "select",
    "link": "a,area", "img": "img", "banner": "header", "contentinfo": "footer", "region": "section",
    "cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th", "generic": "*", "none": "*",
}  # fmt: skip
_SECTIONING = ("article", "aside", "main", "nav", "section")
_TABLE_PARTS = ("tr", "td", "th", "thead", "tbody", "tfoot")


def selector_for(role: str) -> str:
    """A selector that takes in every element of that role, and maybe more."""
    spellings = [role, *(word for word, meaning in SYNONYMS.items() if meaning == role)]
    parts = [f'[role~="{word}" i]' for word in spellings] + _TAGS_OF.get(role, "").split()
    return ",".join(filter(None, [*parts, _ALSO_SELECTED_BY.get(role)]))


def _has_own_label(node: Node) -> bool:
    return bool(node.attr("aria-label").strip() or node.more.get("labelledby") or node.attr("title").strip())


def _is_focusable(node: Node) -> bool:
    native = node.tag in ("button", "input", "select", "textarea") or (node.tag == "a" and "href" in node.attrs)
    return (native and not node.has(Flag.DISABLED)) or "tabindex" in node.attrs


def _table_role(node: Node) -> str:
    table = next((each for each in node.lineage() if each.tag == "table"), None)
    table_role = role_of(table) if table else "table"
    if table_role == "none":
        return "none"
    if node.tag == "td":
        return "gridcell" if table_role in ("grid", "treegrid") else "cell"
    if node.tag != "th":
        return _ROLE_OF_TAG[node.tag]
    if scope := node.keyword("scope"):
        return "rowheader" if scope.startswith("row") else "columnheader"
    in_head = any(each.tag == "thead" for each in node.lineage())
    return "rowheader" if node.more.get("besideCells") and not in_head else "columnheader"


def implicit_role(node: Node) -> str:
    tag = node.tag
    if tag == "input":
        role = _ROLE_OF_INPUT.get(node.input_type, "textbox")
        return "combobox" if "list" in node.attrs and role in ("textbox", "searchbox") else role
    if tag == "select":
        return "listbox" if is_list_box(node) else "combobox"
    if tag in ("a", "area"):
        return "link" if "href" in node.attrs or "xlink:href" in node.attrs else "generic"
    if tag == "img":
        return "none" if node.attrs.get("alt") == "" and not _has_own_label(node) else "img"
    if tag in ("header", "footer"):
        inside = any(each.tag in _SECTIONING or each.keyword("role") == "main" for each in node.lineage())
        return "generic" if inside else {"header": "banner", "footer": "contentinfo"}[tag]
    if tag == "section":
        return "region" if _has_own_label(node) else "generic"
    if tag in _TABLE_PARTS:
        return _table_role(node)
    if node.has(Flag.EDITABLE) and ("contenteditable" in node.attrs or tag == "body"):  # Or its page is in design mode.
        return "textbox"
    return _ROLE_OF_TAG.get(tag, "generic")


def role_of(node: Node) -> str:
    if "role" not in node.memo:
        given = (SYNONYMS.get(word, word) for word in node.keyword("role").split())
        role = next((word for word in given if word in KNOWN), "")
        # https://www.w3.org/TR/wai-aria-1.2/#conflict_resolution_presentation_none
        if role == "none" and (_is_focusable(node) or "aria-label" in node.attrs or "aria-labelledby" in node.attrs):
            role = ""
        node.memo["role"] = role or implicit_role(node)
    return str(node.memo["role"])


def is_live(node: Node) -> bool:
    return role_of(node) in LIVE or node.keyword("aria-live") in ("polite", "assertive")

"""What a report's reader does and sees, on a Playwright page."""

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
VIEW = ".view:visible"


def unfold(page, title):
    fold = page.locator(".fold:visible", has=page.locator(f"> summary:has-text('{title}')")).last
    if fold.get_attribute("open") is None:
        fold.locator("> summary").click()


def column(page, heading):
    """The cells of a column in the list of rows."""
    place = page.locator(".found:visible th").all_text_contents().index(heading)
    return page.locator(f".found:visible td:nth-child({place + 1})").all_text_contents()


def search(page, query):
    """The numbers of all the rows found, in the order listed."""
    unfold(page, "The rows")
    page.locator("input:visible").fill(query)
    while (more := page.locator(".longer:visible")).count():
        more.click()
    return list(map(int, column(page, "row")))


def as_numbers(cells):
    return [float(cell.replace("−", "-")) for cell in cells]


def dots(page):
    """The middle of each row's dot in the visible scatter, in the order drawn."""
    figure = page.locator("[data-picture=clusters]:visible")
    figure.evaluate("figure => figure.scrollIntoView({block: 'center'})")
    page.evaluate("() => new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
    return figure.locator(".hue use").evaluate_all(
        """dots => dots.map(dot => dot.getBoundingClientRect())
                       .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""
    )


def tip(page):
    names, values = (page.locator(f"#tip {tag}").all_text_contents() for tag in ("dt", "dd"))
    return {"row": page.locator("#tip b").text_content(), **dict(zip(names, values, strict=True))}

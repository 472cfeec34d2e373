"""The workbench as people use it, in headless Chromium."""

import polars as pl
import pytest
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait


class User:
    def __init__(self, browser, bench, name):
        self.browser, self.bench = browser, bench
        self.open("/")
        browser.delete_all_cookies()
        browser.get(bench.origin if name else bench.link)
        if name:
            self.one("[name=name]").send_keys(name)
            self.type("[name=password]", bench.passwords[name])

    def open(self, path):
        self.browser.get(self.bench.origin + path)

    def one(self, selector):
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def until(self, condition):
        waiting = WebDriverWait(self.browser, 60, 0.02, [WebDriverException])
        return waiting.until(lambda _: condition())

    def changes(self, action):
        """Do something, and wait for the page that follows."""
        self.browser.execute_script("document.body.dataset.old = 1")
        action()
        ready = "return !document.body.dataset.old && document.readyState == 'complete'"
        self.until(lambda: self.browser.execute_script(ready))

    def type(self, selector, text):
        self.changes(lambda: self.one(selector).send_keys(text + Keys.ENTER))

    def click(self, words):
        path = f"//main//*[self::a or self::button or self::span][normalize-space() = '{words}']"
        self.changes(self.browser.find_element(By.XPATH, path).click)

    @property
    def count(self):
        return self.one("#count").text

    @property
    def text(self):
        return self.one("body").text


def test_a_physician_queries_saves_widens_and_exports(chromium, bench):
    user, warehouse = User(chromium, bench, "rae"), bench.site.warehouse
    user.type("#typed", '"Breast cancer"')
    user.click("Biomarkers")
    user.click("ER")
    user.one("[name=value][value=negative]").click()
    user.click("Add criterion")
    user.type("#search", "tumour size")
    user.click("Tumour size")
    user.type("#criterion [name=low]", "20")
    cohort = warehouse.cohort('"Breast cancer" and ER = negative and "Tumour size" >= 2 cm')
    assert user.count == str(cohort.count) != "0"

    user.changes(lambda: user.one("#switch-3").send_keys(Keys.SPACE))
    assert user.count == str(warehouse.cohort('"Breast cancer" and ER = negative').count)
    assert chromium.switch_to.active_element.get_attribute("id") == "switch-3"
    user.changes(user.one("#switch-3").click)
    user.type("[action='/save'] [name=name]", "large, ER negative")
    assert "Saved as “large, ER negative”" in user.text

    user.open("/saved")
    user.click("large, ER negative")
    user.click("Widen with similar patients")
    user.changes(lambda: user.one("#lam").send_keys(Keys.HOME))
    near = warehouse.similar(cohort="large, ER negative", k=20, lam=0).table["patient_num"]
    boxes = chromium.find_elements(By.NAME, "chosen")
    assert [int(box.get_attribute("value")) for box in boxes] == near.to_list()
    assert "At risk" in user.one("#survival").text
    user.one("[name=chosen]").click()
    user.changes(user.one(f"#compare-{near[2]}").click)
    assert str(near[2]) in user.one("#comparison").text
    user.type("[action='/widen'] [name=name]", "widened")
    assert user.count == str(cohort.count + 19)

    user.one("[action='/export'] button").click()
    user.until((file := chromium.downloads / "cohort.csv").exists)
    assert set(pl.read_csv(file)["patient_num"]) == {*cohort.patients.tolist(), *near[1:]}
    log = bench.site.steward.audit(500).records()
    assert {"export", "similar"} <= {one["action"] for one in log if "_user_rae" in one["who"]}
    for name in ("widened", "large, ER negative"):
        user.open("/saved")
        user.one(f"[value='{name}'] ~ button").click()
        chromium.switch_to.alert.accept()
        user.until(lambda name=name: name not in user.text)


def test_exclusion_sequence_and_age_are_chosen_with_the_mouse(chromium, bench):
    user = User(chromium, bench, None)
    user.one("#person summary").click()
    Select(user.one("[aria-label=Sex]")).select_by_visible_text("female")
    user.type("#person [name=high]", "70")
    user.click("Treatment")
    user.click("Radiotherapy")
    user.one("[value=exclude]").click()
    user.one("#when summary").click()
    Select(user.one("[name=order]")).select_by_visible_text("after")
    user.one("[name=months]").send_keys("3")
    user.type("[name=event]", "surgery or chemotherapy")
    meant = (
        "female and age <= 70 and not (radiotherapy within 3 months of (surgery or chemotherapy))"
    )
    assert user.count == str(bench.site.warehouse.cohort(meant).count)

    user.click("List them")
    user.changes(user.one("td a").click)
    assert "met" in user.one("#why").text
    assert "Days from the index date" in user.text


def test_nothing_is_exported_while_an_edit_waits(chromium, bench):
    user = User(chromium, bench, None)
    user.open("/?c=female")
    user.one("#text-1").send_keys(" and dead")
    with pytest.raises(WebDriverException, match=r"click intercepted|not interactable"):
        user.one("[action='/export'] button").click()
    user.click("Apply the change")
    user.one("#samples summary").click()
    user.type("[name=material]", "")
    meant = "female and dead and available specimen"
    assert user.count == str(bench.site.warehouse.cohort(meant).count)


def test_a_square_of_the_heat_map_opens_its_plot(chromium, bench):
    user = User(chromium, bench, None)
    user.open("/associations")
    user.changes(user.one("#map a rect").click)
    assert "/pair?" in chromium.current_url
    assert user.one("svg.chart").is_displayed()


@pytest.mark.parametrize(
    ("name", "refused"),
    [("sam", []), ("rae", ["/reports"]), (None, ["/reports"]), ("ali", ["/patient", "/reports"])],
)
def test_each_role_is_refused_what_it_may_not_see(chromium, bench, name, refused):
    user, number = User(chromium, bench, name), bench.site.patient
    assert ("Loads" in user.one("nav").text) == (name == "sam")
    for path in ("/patient", "/reports"):
        user.open(f"{path}?patient={number}")
        assert ("Not for your role" in user.text) == (path in refused)
        assert (str(number) in user.text) == (path not in refused)
    if name == "sam":
        assert user.one(".report mark").text

import pytest
from browsing import start_browser


@pytest.fixture(scope="session")
def browser():
    started = start_browser()
    yield started
    started.driver.quit()


@pytest.fixture
def page(browser):
    """Afterwards the open page must fit the screen, with no console error and no request."""
    yield browser
    assert (browser.errors(), browser.requests()) == ([], [])
    assert browser.fits()

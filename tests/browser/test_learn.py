"""The Learn page, as a student uses it."""

from playwright.sync_api import expect

PHONE = {"width": 390, "height": 780}


def sidebar(app):
    return app.page.locator('[data-testid="stSidebar"]')


def choose(app, value):
    app.main.get_by_role("radio", name=value, exact=True).click()
    return app.settle()


def test_a_student_steps_predicts_sees_and_opens_the_case_in_explore(app):
    app.open("/learn").press("Step").press("Step")
    expect(app.plot("journey")).to_contain_text("Tile 0: store (transfer 3)")
    choose(app, "128")
    expect(app.main).to_contain_text("Transfers: 24")
    expect(app.main.locator("pre")).to_contain_text("at < 128")
    app.page.get_by_text(". Cliffs").click()
    expect(app.plot("across")).to_contain_text("?")
    app.settle().type("Your prediction", "12 thousand")
    expect(app.main).to_contain_text("'12 thousand' is not a whole number")
    app.type("Your prediction", "40")
    expect(app.main).to_contain_text("Not quite: it is 12,400.")
    expect(app.main).to_contain_text("x = [200,31,2,2]: key 1")
    expect(app.plot("across")).not_to_contain_text("?")
    app.settle().press("Open in Explore")
    expect(app.field("x")).to_have_value("200,31,2,2")
    app.settle().press("Learn", role="link")
    expect(app.main).to_contain_text("Not quite: it is 12,400.")


def test_back_restores_the_prediction_with_its_verdict(app):
    app.open("/learn?lesson=tiles").type("Your prediction", "64").type("Your prediction", "100")
    expect(app.main).to_contain_text("Not quite")
    app.page.go_back()
    expect(app.main).to_contain_text("Right: 64")
    expect(app.field("Your prediction")).to_have_value("64")


def test_a_puzzle_is_solved_and_back_returns_to_it(app):
    app.open("/learn?lesson=padded-length&set.row=11")
    expect(app.main).to_contain_text("The link sets row to '11'")
    expect(app.main).to_contain_text("out of bounds")
    choose(app, "10").press("Next")
    expect(app.main).to_contain_text("forgotten second buffer")
    assert app.params == {"lesson": "second-buffer"}
    app.page.go_back()
    expect(app.main).to_contain_text("Solved.")


def test_progress_and_language_outlast_a_reload_and_progress_can_be_reset(app):
    app.open("/learn").type("Your prediction", "12").press("中文").press("下一课")
    assert app.params == {"lesson": "cores"}
    app.page.reload()
    expect(sidebar(app)).to_contain_text("1. GM、UB 与核 ✓")
    app.settle().page.get_by_text("1. GM").click()
    expect(app.main).to_contain_text("答对了：12")
    app.settle().press("重置进度")
    expect(app.field("你的预测")).to_have_value("")
    app.open("/learn")
    expect(sidebar(app)).to_contain_text("已完成 0 /")
    expect(sidebar(app)).not_to_contain_text("✓")


def test_on_a_phone_the_pictures_follow_the_verdict_and_the_next_lesson_opens_at_its_start(app):
    app.page.set_viewport_size(PHONE)
    app.open("/learn?lesson=cores").type("Your prediction", "12")
    expect(app.main.get_by_text("Right: 12")).to_be_in_viewport()
    expect(app.plot("per_core")).to_be_in_viewport(ratio=0.5)
    assert app.main.get_by_role("button", name="Next").bounding_box()["y"] > app.plot("per_core").bounding_box()["y"]
    app.press("Next")
    expect(app.main.get_by_role("heading", name="3. Tiles")).to_be_in_viewport()

    app.page.get_by_test_id("stExpandSidebarButton").click()
    app.settle().page.get_by_text("9. Why tiling keys").click()
    expect(sidebar(app)).not_to_be_in_viewport()
    last_value = app.main.get_by_role("radio", name="32", exact=True).bounding_box()
    assert last_value["x"] + last_value["width"] <= PHONE["width"]


def test_a_reset_reaches_a_second_tab_and_the_course_resumes_at_the_last_lesson(app):
    app.open("/learn").type("Your prediction", "12").press("Next")
    app.page.keyboard.press("Tab")
    expect(app.field("Your prediction")).to_be_focused()

    other = type(app)(app.page.context.new_page(), app.url).open("/learn")
    expect(other.main.get_by_role("heading").first).to_contain_text("2.")
    expect(sidebar(other)).to_contain_text("1 of ")
    other.settle().press("Reset progress")
    app.page.bring_to_front()
    expect(sidebar(app)).to_contain_text("0 of ")
    app.settle().type("Your prediction", "12")
    expect(sidebar(other)).to_contain_text("1 of ")
    expect(sidebar(app.reload())).to_contain_text("1 of ")

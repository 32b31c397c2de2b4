from playwright.sync_api import expect


def test_a_lesson_is_strengthened_and_deleted(viewer):
    viewer.api.post("/lessons", content="Run migrations before the tests", project="shop")
    viewer.open("lessons")
    expect(viewer.detail).to_contain_text("50%")

    viewer.press("Strengthen")
    expect(viewer.rows).to_contain_text("55%")

    viewer.press("Delete…")
    expect(viewer.dialog).to_contain_text("1 lesson")
    viewer.press("Delete")
    expect(viewer.main).to_contain_text("No lessons yet")
    assert viewer.api.get("/lessons")["total"] == 0

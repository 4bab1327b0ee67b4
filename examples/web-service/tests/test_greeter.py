from fastapi.testclient import TestClient
from greeter import app


def test_greets_by_name():
    assert TestClient(app).get("/greet/Nix").json() == {"message": "Hello, Nix"}

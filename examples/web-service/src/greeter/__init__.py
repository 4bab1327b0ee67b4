import os
import sys

import uvicorn
from fastapi import FastAPI

app = FastAPI()


@app.get("/greet/{name}")
def greet(name: str) -> dict[str, str]:
    return {"message": f"{os.environ['GREETING']}, {name}"}


def main() -> None:
    uvicorn.main(["greeter:app", *sys.argv[1:]])

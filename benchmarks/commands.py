"""How long each job takes as a command and as an API call, on usual inputs and on ten times those.

The shops are the job shop, and one with ten times its machines and orders. The logs are the made-up
plant's, over 16 and 160 weeks. A command's time includes starting Python and reading the shop; a
call's is on a shop that is already open.
"""

import logging
import tempfile
import time
from pathlib import Path

import simpy

import oarf
from benchmarks import timing
from oarf.ontologies.examples import EXAMPLES
from oarf.plant.made_up import write_log

# Each command, with @ for its folder, and the same job for a project p in the folder f.
JOBS = {
    "init @/first": lambda p, f: oarf.init(f / "second"),
    "check @/shop.ttl": lambda p, f: p.check(),
    "derive @/shop.ttl": lambda p, f: p.derive(),
    "learn @/shop.ttl --seconds 20": lambda p, f: p.learn(seconds=20),
    "query @/shop.ttl rules": lambda p, f: p.query("rules"),
    "simulate @/shop.ttl --runs 1": lambda p, f: p.simulate(runs=1),
    "simulate @/shop.ttl --rule learned --schedule @/plan.csv": lambda p, f: p.simulate(
        "learned", schedule=f / "plan.csv"
    ),
    "verify @/shop.ttl @/plan.csv": lambda p, f: p.verify(f / "plan.csv"),
    "compare @/shop.ttl --rule learned --rule SPT": lambda p, f: p.compare(["learned", "SPT"]),
    "solve @/shop.ttl --orders @/plan.orders.csv": lambda p, f: p.solve(
        orders=f / "plan.orders.csv"
    ),
    "rank @/shop.ttl --now @/plan.orders.csv": lambda p, f: p.rank(f / "plan.orders.csv"),
    "export @/shop.ttl --to python": lambda p, f: p.export("python"),
    "export @/shop.ttl --to xlsx": lambda p, f: p.export("xlsx"),
    "report @/shop.ttl": lambda p, f: p.report(),
    "mine @/shop.ttl @/plan.csv": lambda p, f: p.mine([f / "plan.csv"]),
    "import @/log.csv --into @/plant": lambda p, f: oarf.import_files(f / "log.csv", f / "again"),
    "replay @/plant/shop.ttl": lambda p, f: oarf.load(f / "plant/shop.ttl").replay(),
}
CALLS = {
    "environment().reset()": lambda p, f: p.environment().reset(),
    "vector_environment(64).reset()": lambda p, f: p.vector_environment(64).reset(),
    "simpy(), one run": lambda p, f: (env := simpy.Environment()).run(p.simpy(env).ended),
    "believe()": lambda p, f: p.copy().believe("FlowTime"),
    "dispatcher()": lambda p, f: p.dispatcher("learned"),
    "ledger()": lambda p, f: p.ledger(),
}


def prepared(folder, times):
    shop = EXAMPLES["job-shop"].read_text().replace("35.294", f"{35.294 / times}")
    shop = shop.replace("ordersPerRun 2500", f"ordersPerRun {2500 * times}")
    shop += "".join(f":M{at} a oarf:Machine .\n" for at in range(10, 10 * times))
    folder.mkdir()
    (folder / "shop.ttl").write_text(shop)
    write_log(folder / "log.csv", 16 * times)
    project = oarf.load(folder / "shop.ttl")
    project.simulate(runs=1)
    return project, folder


def seconds(call, *arguments):
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started


def main():
    logging.getLogger("oarf").setLevel(logging.ERROR)
    print(f"{'seconds':56} command     ×10    call     ×10")
    print(f"{'--help':56} {timing.command('--help').seconds:7.2f}")
    with tempfile.TemporaryDirectory() as root:
        cases = [prepared(Path(root, str(times)), times) for times in (1, 10)]
        for words, call in JOBS.items():
            lines = (words.replace("@", str(folder)).split() for _, folder in cases)
            times = [timing.command(*line).seconds for line in lines]
            times += [seconds(call, *case) for case in cases]
            print(f"{words.replace('@/', ''):56}", *(f"{one:7.2f}" for one in times), flush=True)
        for name, call in CALLS.items():
            print(f"{name:72}", *(f"{seconds(call, *case):7.2f}" for case in cases), flush=True)


if __name__ == "__main__":
    main()

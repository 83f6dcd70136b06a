import asyncio

from poesia.core.tasks import in_order


def test_results_keep_their_order_and_only_so_many_run_at_once():
    running, crowds = set(), []

    async def work(number):
        running.add(number)
        crowds.append(len(running))
        for _ in range(10 - number):
            await asyncio.sleep(0)
        running.remove(number)
        return number * 2

    async def results():
        return [each async for each in in_order(work, range(8), 3)]

    assert asyncio.run(results()) == [(number, number * 2) for number in range(8)]
    assert max(crowds) == 3

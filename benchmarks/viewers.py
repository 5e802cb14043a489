"""People who download a file. They need no Django, so that a process of their own can start quickly."""

import asyncio
import time

import aiohttp


def download_together(url: str, size: int, people: int, bytes_a_second: int, seconds: float) -> int:
    """Each starts again until the time is up. Gives the number of downloads, all of which were whole."""

    async def watch(until: float) -> int:
        count = 0
        while time.monotonic() < until:
            began, received = time.monotonic(), 0
            async with aiohttp.request("GET", url, raise_for_status=True) as reply:
                async for chunk in reply.content.iter_any():
                    received += len(chunk)
                    if bytes_a_second:
                        await asyncio.sleep(began + received / bytes_a_second - time.monotonic())
            assert received == size
            count += 1
        return count

    async def everyone() -> int:
        return sum(await asyncio.gather(*(watch(time.monotonic() + seconds) for _ in range(people))))

    return asyncio.run(everyone())

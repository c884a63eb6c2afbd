"""A script with no main guard, which calls another trainer."""

import time


class Model:
    def learn(self):
        time.sleep(600)


Model().learn()

"""Fills Numba's cache while the image is built, so that no container has to compile."""

from model.prediction import ForecastSettings, SearchSettings
from model.predictor import Predictor
from model.settings import Recipe, TrainingSettings
from model.training import train
from monitor.demo.loans import simulate

checkpoint = train(simulate(cases=50), Recipe(training=TrainingSettings(steps=10)))
Predictor(checkpoint, SearchSettings(), ForecastSettings()).warm()

"""All sections of the configuration, in the order of config.toml."""

from typing import Literal

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from model.logs.settings import LogSettings
from model.prediction import ForecastSettings, SearchSettings
from model.section import Section
from model.settings import FeatureSettings, NetworkSettings, Recipe, TrainingSettings
from monitor.config.alerts import AlertSettings
from monitor.config.cases import CaseSettings, EventSettings
from monitor.config.dashboard import DashboardSettings
from monitor.config.kafka import KafkaSettings, TopicSettings
from monitor.config.mapping import MappingSettings
from monitor.config.trainer import ModelSettings, TrainerSettings
from monitor.config.worker import WorkerSettings


class LoggingSettings(Section):
    """Log lines on stderr: readable on a terminal, JSON elsewhere."""

    level: Literal["debug", "info", "warning", "error"] = "info"
    """One of debug, info, warning and error."""


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="ASTON_", env_nested_delimiter="__", extra="forbid", frozen=True
    )

    kafka: KafkaSettings = Field(default_factory=KafkaSettings)
    topics: TopicSettings = Field(default_factory=TopicSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    log: LogSettings = Field(default_factory=LogSettings)
    events: EventSettings = Field(default_factory=EventSettings)
    mapping: MappingSettings = Field(default_factory=MappingSettings)
    cases: CaseSettings = Field(default_factory=CaseSettings)
    search: SearchSettings = Field(default_factory=SearchSettings)
    forecast: ForecastSettings = Field(default_factory=ForecastSettings)
    alerts: AlertSettings = Field(default_factory=AlertSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    network: NetworkSettings = Field(default_factory=NetworkSettings)
    training: TrainingSettings = Field(default_factory=TrainingSettings)
    worker: WorkerSettings = Field(default_factory=WorkerSettings)
    trainer: TrainerSettings = Field(default_factory=TrainerSettings)
    dashboard: DashboardSettings = Field(default_factory=DashboardSettings)
    logging: LoggingSettings = Field(default_factory=LoggingSettings)

    @property
    def recipe(self) -> Recipe:
        return Recipe(features=self.features, network=self.network, training=self.training)

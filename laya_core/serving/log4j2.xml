<?xml version="1.0" encoding="UTF-8"?>
<!-- Nothing is logged per request. -->
<Configuration status="off">
  <Appenders>
    <Console name="console" target="SYSTEM_OUT">
      <PatternLayout pattern="%d{ISO8601} %-5p %m%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Logger name="MODEL_LOG" level="info">
      <RegexFilter regex=".*\[METRICS\].*" onMatch="DENY" onMismatch="NEUTRAL"/>
    </Logger>
    <Logger name="ACCESS_LOG" level="off"/>
    <Logger name="TS_METRICS" level="off"/>
    <Logger name="MODEL_METRICS" level="off"/>
    <!-- Errors in decoding a request quote its body. -->
    <Logger name="org.pytorch.serve.http" level="off"/>
    <Root level="warn">
      <AppenderRef ref="console"/>
    </Root>
  </Loggers>
</Configuration>

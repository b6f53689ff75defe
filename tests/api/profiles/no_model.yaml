id: no_model
version: 1
title: {en: No model, ja: モデルなし}
description: {en: Its model is not installed., ja: モデルがありません。}
model: not-installed
questions: [{name: danger, type: noul, instructions: Is someone in danger?}]
policy: {default: review}

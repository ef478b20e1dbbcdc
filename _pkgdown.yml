template:
  bootstrap: 5

reference:
  - title: How do I start?
    contents: [as_explainer, builtin_loss]
  - title: How do I add a kind of model?
    contents: [model_adapter, engine_trees]
  - title: Which variables does the model rely on?
    contents: [model_parts, sage_importance, intrinsic_importance, correlated_groups]
  - title: How sure is that?
    contents: [summary.modelparts, test_difference, select_variables, compare_importance]
  - title: Would another fit agree?
    contents: [cv_importance, drop_column_importance, null_importance]
  - title: Which way does each variable act, and with which others?
    contents: [model_effects, interaction_importance, surrogate_model]
  - title: Why this prediction?
    contents: [shap_values, lime_values]
  - title: How do I report it?
    contents:
      - starts_with("plot.")
      - starts_with("print.")
      - tidy.modelparts
  - title: What should I watch for?
    contents: [differences-from-DALEX, modelparts-limits]

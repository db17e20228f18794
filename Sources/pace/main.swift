import PaceTool

Tool.main()
